import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tabtrain.page.charts.geometry import lay_out
from tabtrain.page.charts.scales import Scale, ticks
from tabtrain.protocol.panels import Axis, Chart, Dots, Line


def test_ticks_are_round():
    assert [text for _, text in ticks(Axis("", -0.05, 0.65), 4)] == ["0", "0.2", "0.4", "0.6"]
    assert [text for _, text in ticks(Axis("", 0.005, 200, log=True), 3)] == ["0.01", "1", "100"]
    assert [text for _, text in ticks(Axis("", 0.02, 0.9, log=True), 5)] == ["0.03", "0.1", "0.3"]
    assert [text for _, text in ticks(Axis("", 0, 2, whole=True), 9)] == ["0", "1", "2"]


@given(st.floats(-1e12, 1e12), st.floats(1e-6, 1e12))
def test_ticks_are_few_distinct_and_inside(low, span):
    assume(span > abs(low) * 1e-6)
    found = ticks(Axis("", low, low + span), 6)
    assert 1 <= len(found) <= 8
    assert len({text for _, text in found}) == len(found)
    assert all(low - span * 1e-6 <= value <= low + span * 1.000001 for value, _ in found)


@pytest.mark.parametrize("log", [False, True])
def test_a_pixel_maps_back_to_its_value(log):
    scale = Scale(Axis("", 1, 100, log), 300, 20)
    assert (scale.pixel(1), scale.pixel(100)) == pytest.approx((300, 20))
    assert scale.value(scale.pixel(42)) == pytest.approx(42)


def test_labels_of_lines_that_end_together_do_not_overlap():
    lines = [Line([0, 1], [0, 1], label=name) for name in ("training", "validation")]
    scene = lay_out(Chart(Axis(), Axis(), lines, ""), 400, 300)
    first, second = (text.y for text in scene.texts if text.text in ("training", "validation"))
    assert abs(first - second) >= 14
    assert min(first, second) >= scene.plot[1]


@pytest.mark.parametrize("heights", [[0.9, 0.05], [0.1, 0.6], [0.99, 0.99]])
def test_a_line_s_name_does_not_cover_it(heights):
    scene = lay_out(Chart(Axis(), Axis(), [Line([0, 1], heights, label="training")], ""), 400, 300)
    (name,) = (text for text in scene.texts if text.text == "training")
    under = [heights[0] + (heights[1] - heights[0]) * scene.x.value(name.x - at) for at in (0, 56)]
    gaps = [pixel - name.y for pixel in scene.y.pixels(under)]
    assert min(gaps) >= 7 or max(gaps) <= -7


def test_a_line_s_name_stays_beside_it_on_log_axes():
    axis, diagonal = Axis("", 1, 1000, log=True), Line([1, 1000], [1, 1000], label="perfect")
    scene = lay_out(Chart(axis, axis, [diagonal], ""), 600, 300)
    (name,) = (text for text in scene.texts if text.text == "perfect")
    assert 7 <= name.y - scene.y.pixel(scene.x.value(name.x - 49)) <= 12


def test_an_axis_title_may_reach_under_long_tick_names():
    title = "test log loss added by shuffling"
    chart = Chart(Axis(title), Axis(names=("flipper_length_mm",)), [], "")
    assert title in [text.text for text in lay_out(chart, 340, 300).texts]


def test_values_that_are_not_finite_do_not_spoil_a_path():
    dots = Dots([0.5, float("nan"), float("inf")], [0.5] * 3)
    (path,) = lay_out(Chart(Axis(), Axis(), [dots], "", "none"), 100, 100).marks
    assert path.outline.startswith("M50.0,50.0")
    assert "nan" not in path.outline
    assert "inf" not in path.outline


@pytest.mark.parametrize(
    ("days", "labels"),
    [
        (1, ["25 Dec", "06:00", "12:00", "18:00", "26 Dec"]),
        (28, ["25 Dec", "1 Jan", "8 Jan", "15 Jan", "22 Jan"]),
        (360, ["2024", "Apr", "Jul", "Oct"]),
        (3000, ["2024", "2026", "2028", "2030", "2032"]),
    ],
)
def test_dates_are_ticked_by_the_calendar(days, labels):
    christmas_2023 = 19_716
    axis = Axis("", christmas_2023, christmas_2023 + days, dates=True)
    assert [label for _, label in ticks(axis, 5)] == labels
