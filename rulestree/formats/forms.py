"""A document with places to write in: as HTML with boxes to type in, as a workbook, and as a Word file."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.messages import extra
from . import markup, office
from .document import Document, Figure, Grid, Heading, Paragraph, visible, width
from .markup import html_text
from .printable import Printable
from .spreadsheets import put_text

LINE = "_" * 32  # What a field in a sentence looks like on paper.
UNUSED = "–"  # In a cell that asks for nothing.
TEXT = "@"  # Excel's format for a cell that keeps what is typed: 5/14 does not become a date, nor 0.940 lose its zero.


class Field(str):
    """A place to write in. `label` says what goes there, and `name` tells it from the document's other fields."""

    label: str
    name: str
    choices: Sequence[str]  # If there are any, a page offers these and nothing else.

    def __new__(cls, text: str, label: str = "", name: str = "", choices: Sequence[str] = ()) -> Field:
        field = super().__new__(cls, text)
        field.label, field.name, field.choices = label, name, choices
        return field


class Fillable(Printable):
    """A printout that may be a form."""

    def to_html(self, **options: Any) -> str:
        """An HTML fragment. A blank has boxes to type in."""
        document = self._document(**options)
        is_form = any(isinstance(block, Grid) and block.ruled for block in document)
        return to_html(document) if is_form else markup.to_html(document)


def _html_part(part: str) -> str:
    if not isinstance(part, Field):
        return html_text(part)
    named = f'name="{html_text(part.name)}" aria-label="{html_text(part.label)}" autocomplete="off"'
    if part.choices:
        options = (f'<option value="{html_text(one)}">{html_text(one)}</option>' for one in ("", *part.choices))
        return f"<select {named}>{''.join(options)}</select>"
    return f'<input {named} size="{30 if part else 5}" autocapitalize="off" spellcheck="false">'


def _html_grid(grid: Grid) -> str:
    head = "".join(f'<th scope="col">{html_text(heading)}</th>' for heading in grid.header)
    rows = []
    for row in grid.rows:
        names = "".join(f'<th scope="row">{html_text(cell)}</th>' if cell else "<td></td>" for cell in row[:2])
        cells = (
            "<td></td>" if cell is UNUSED else f'<td data-heading="{html_text(heading)}">{_html_part(cell)}</td>'
            for heading, cell in zip(grid.header[2:], row[2:])
        )
        rows.append(f"<tr>{names}{''.join(cells)}</tr>")
    return "\n".join([f'<table class="form"><thead><tr>{head}</tr></thead><tbody>', *rows, "</tbody></table>"])


def to_html(document: Document) -> str:
    parts = []
    for block in document:
        if isinstance(block, Grid) and block.ruled:
            parts.append(_html_grid(block))
        elif isinstance(block, Heading):
            parts.append(f"<h{block.level}>{html_text(block.text)}</h{block.level}>")
        elif isinstance(block, Paragraph):
            parts.append(f"<p>{''.join(map(_html_part, block.parts))}</p>")
        else:
            parts.append(markup.to_html([block]))
    return '<div class="rulestree tex2jax_ignore mathjax_ignore">\n' + "\n".join(parts) + "\n</div>\n"


def to_xlsx(sheets: Mapping[str, Document], hidden: str = "") -> bytes:
    """A worksheet for each document; and one that is not shown, for any `hidden` text."""
    openpyxl = extra("openpyxl", "excel")
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, document in sheets.items():
        _fill(book.create_sheet(title), document, openpyxl)
    if hidden:
        put_text(book.create_sheet("Record").cell(1, 1), hidden)
        book["Record"].sheet_state = "hidden"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _fill(sheet: Any, document: Document, openpyxl: Any) -> None:
    styles, row, widths = openpyxl.styles, 1, dict[int, int]()
    border = styles.Border(*[styles.Side("thin", color="888888")] * 4)

    def put(column: int, text: str, bold: bool = False) -> Any:
        cell = sheet.cell(row, column)
        cell.font, cell.alignment = styles.Font(bold=bold), styles.Alignment(horizontal="left", vertical="top")
        if isinstance(text, Field):
            cell.number_format, cell.border, cell.fill = TEXT, border, styles.PatternFill("solid", fgColor="FFF9DB")
        elif isinstance(text, Figure):
            cell.value = text.value
        elif text and text is not UNUSED:
            put_text(cell, visible(text))
        return cell

    for block in document:
        if isinstance(block, Grid):
            for cells in (block.header, *block.rows):
                for column, text in enumerate(cells, start=1):
                    put(column, text, bold=cells is block.header)
                    widths[column] = max(widths.get(column, 0), width(text))
                row += 1
        elif isinstance(block, Heading):
            row += row > 1
            put(1, block.text, bold=True)
            row += 1
        elif isinstance(block, Paragraph) and isinstance(block.parts[-1], Field):
            put(1, "".join(block.parts[:-1]).strip(), bold=True)
            put(3, block.parts[-1])
            sheet.merge_cells(start_row=row, end_row=row, start_column=3, end_column=5)
            row += 2
        elif isinstance(block, Paragraph):
            put(1, text := "".join(block.parts)).alignment = styles.Alignment(wrap_text=True, vertical="top")
            sheet.merge_cells(start_row=row, end_row=row, start_column=1, end_column=8)
            sheet.row_dimensions[row].height = 15 * (1 + width(text) // 95)
            row += 1
    for column in range(1, max([8, *widths]) + 1):
        letter = openpyxl.utils.get_column_letter(column)
        sheet.column_dimensions[letter].width = min(50, max(11, widths.get(column, 0)) + 2)
    sheet.page_setup.fitToHeight = 0
    sheet.sheet_properties.pageSetUpPr = openpyxl.worksheet.properties.PageSetupProperties(fitToPage=True)


def to_docx(document: Document, small_print: str = "") -> bytes:
    docx = extra("docx", "word")
    file = docx.Document(io.BytesIO(office.to_docx(document)))
    for table, grid in zip(file.tables, (block for block in document if isinstance(block, Grid))):
        if grid.ruled:
            table.style = "Table Grid"
            for column in table.columns:
                column.width = max(column.width, docx.shared.Pt(56))
                for cell in column.cells:
                    cell.width, cell.paragraphs[0].paragraph_format.keep_with_next = column.width, True
    for paragraph in file.paragraphs:  # A form stays on one page, with its node's name and its chosen column.
        if not paragraph.text or paragraph.text.startswith("Node "):
            paragraph.paragraph_format.keep_with_next = True
    if small_print:
        file.add_paragraph().add_run(small_print).font.size = docx.shared.Pt(5)
    file.save(buffer := io.BytesIO())
    return buffer.getvalue()
