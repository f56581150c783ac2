"""Refuses to read a long-format sheet, whose rows hold different measures, as one measure."""

import polars as pl

from etl.mapping.layout import Layout
from etl.mapping.shapes import long_shape
from etl.reading.spelling import plain, quoted_examples
from warehouse.errors import InputError, Setting


def refuse_mixed_rows(layout: Layout, body: pl.DataFrame) -> None:
    if layout.block.where or layout.table.one_row_per_patient:
        return
    if position := _declared_items(layout) or _evident_items(layout, body):
        header, items = layout.headers[position], body[position].drop_nulls()
        raise InputError(
            f"It says that the rows are of several kinds, such as {quoted_examples(items)}, which "
            f"would be mixed up in {layout.table.name}.",
            f'Choose the rows in a column map: where = {{ "{header}" = ["…"] }}, or ["*"] for all.',
            header=header,
            setting=Setting.WHERE,
            choices=tuple(items.unique(maintain_order=True)),
        )


def _declared_items(layout: Layout) -> str | None:
    """The position of an item column such as QSTESTCD, if the block reads its values and ignores
    the items."""
    shape = long_shape(layout.sheet)
    read = {layout.headers[position] for position in layout.positions}
    if shape and shape.value_header in read and shape.header not in read:
        return next((p for p, header in layout.headers.items() if header == shape.header), None)
    return None


def _evident_items(layout: Layout, body: pl.DataFrame) -> str | None:
    """The position of an unread column of words that explains why many rows share a key and
    disagree."""
    key = [
        m.position for name, m in layout.matches.items() if name in layout.table.key and m.position
    ]
    if layout.is_flat or layout.table.comes_with_names:
        return None
    if key and body.select(key).hash_rows().n_unique() == body.height:
        return None
    differing = body.drop_nulls(key).unique(layout.positions)
    disputed = differing.filter(pl.struct(key).is_duplicated())
    if disputed.height < max(2, body.height / 5):
        return None
    for position, header in layout.headers.items():
        cells = disputed[position]
        is_words = cells.null_count() == 0 and cells.str.contains(r"^\p{L}").all()
        is_few = body[position].n_unique() < body.height and "name" not in plain(header)
        tells_apart = not disputed.select(pl.struct(*{*key, position}).is_duplicated().any()).item()
        if (
            position not in layout.positions
            and is_words
            and is_few
            and tells_apart
            and _disagree(layout, disputed, key)
        ):
            return position
    return None


def _disagree(layout: Layout, rows: pl.DataFrame, key: list[str]) -> bool:
    """Whether any rows with one key have different values. A blank is no disagreement."""
    others = pl.col(sorted(layout.positions - set(key))).drop_nulls().n_unique() > 1
    return rows.select(pl.any_horizontal(others.over(key)).any()).item()
