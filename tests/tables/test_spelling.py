from hypothesis import given, settings
from hypothesis import strategies as st

from tabtrain.tables.predicting.spelling import as_text, as_texts


@settings(max_examples=500)
@given(st.lists(st.text("-1.a=_ \0\t＝", max_size=4), max_size=3))
def test_a_column_is_made_safe_exactly_as_its_cells_are(cells):
    assert as_texts(cells) == [as_text(cell) for cell in cells]
