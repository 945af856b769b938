"""Driving the console as a user would."""


def editor(tab):
    return tab.page.get_by_role("textbox", name="Python")


def log(tab):
    return tab.page.get_by_role("log")


def code_shown(tab):
    return "\n".join(editor(tab).locator(".cm-line").all_text_contents())


def write(tab, code):
    """Not `fill`, which in Firefox rewrites the editor's elements as no user could."""
    editor(tab).press("ControlOrMeta+a")
    tab.page.keyboard.press("Delete")
    tab.page.keyboard.insert_text(code)


def start(tab, code=None):
    if code is not None:
        write(tab, code)
    tab.press("Run")


def run(tab, code=None):
    start(tab, code)
    tab.wait(run="done")
    return log(tab).text_content()


def stored(tab):
    return tab.page.evaluate("() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }])")


def reload(tab):
    tab.page.reload()
    tab.wait(page="ready", engine="ready")
    tab.settle()


def download(tab, control):
    with tab.page.expect_download() as arriving:
        control.click()
    return arriving.value.suggested_filename, arriving.value.path().read_bytes()
