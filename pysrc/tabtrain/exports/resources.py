"""The package's own files that exports are made from. The site carries them beside its bytecode."""

import pkgutil


def resource_text(package: str, path: str) -> str:
    return (pkgutil.get_data(package, path) or b"").decode().replace("\r\n", "\n")
