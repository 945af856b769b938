import pytest

from tabtrain.pictures.layout import placements_of


@pytest.mark.parametrize(
    ("folders", "classes"),
    [
        ("cat dog", "cat dog"),
        ("training_set/cat training_set/dog test_set/cat test_set/dog", "cat dog cat dog"),
        ("all/nauka/kot all/nauka/pies all/próba/kot all/próba/pies", "kot pies kot pies"),
        ("mon/cat mon/dog mon/hen tue/cat tue/dog", "cat dog hen cat dog"),
        ("cat/train cat/test dog/train dog/test", "cat cat dog dog"),
        ("cat/tabby cat/other dog/pug dog/other", "cat cat dog dog"),
        ("cat/images dog/images", "cat dog"),
        ("cat/recording1 cat/recording2 dog/recording1 dog/recording2", "cat cat dog dog"),
    ],
)
def test_a_layer_over_repeating_names_is_no_class(folders, classes):
    places = placements_of([f"{folder}/1.jpg" for folder in folders.split()])
    assert [place.label for place in places.values()] == classes.split()


def test_merged_folders_are_named():
    paths = [f"all/{day}/{kind}/1.jpg" for day in ("mon", "tue") for kind in ("cat", "dog")]
    assert placements_of(paths)[paths[0]].note.startswith("The folders all/mon, all/tue are merged")
    assert not any(place.note for place in placements_of(paths[:2]).values())
