from opengrade_app.datasets.files.items import rows_to_items
from opengrade_app.datasets.files.reading import read_table


def load(content, filename="items.csv", mapping=None):
    data = content.encode() if isinstance(content, str) else content
    return rows_to_items(read_table(filename, data), mapping)


def items(content, filename="items.csv", mapping=None):
    """The items of a file in which every row is good."""
    result = load(content, filename, mapping)
    assert result.errors == []
    return list(result.items.values())
