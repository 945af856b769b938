def assert_within(old, new, where):
    if isinstance(old, dict):
        for key, value in old.items():
            assert_within(value, new[key], f"{where}.{key}")
    elif isinstance(old, list):
        for each, other in zip(old, new, strict=True):
            assert_within(each, other, where)
    else:
        assert old == new, where
