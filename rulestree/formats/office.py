"""A document as an Excel workbook or a Word file. Both need an optional extra."""

from __future__ import annotations

import io
import math

from ..core.messages import extra
from .document import Document, Figure, Grid, Heading, Paragraph, visible, width
from .spreadsheets import put_text

WIDEST_COLUMN = 70  # In a worksheet, in characters.
ACROSS = 690  # A Word page's text, in points.


def to_xlsx(document: Document) -> bytes:
    """A sheet for each section."""
    openpyxl = extra("openpyxl", "excel")
    styles = openpyxl.styles
    book = openpyxl.Workbook()
    sheet, row = book.active, 1
    sheet.title = "Table"

    def put(column: int, text: str, bold: bool = False, wrap: bool = False, right: bool = False) -> None:
        cell = sheet.cell(row, column)
        if isinstance(text, Figure):
            cell.value, cell.number_format = text.value if math.isfinite(text.value) else None, text.style
        elif text:
            put_text(cell, visible(text))
        cell.font = styles.Font(bold=bold)
        cell.alignment = styles.Alignment(wrap_text=wrap, vertical="top", horizontal="right" if right else None)

    for block in document:
        if isinstance(block, Heading) and block.level == 2:
            sheet, row = book.create_sheet() if row > 1 else sheet, 1
            sheet.title = block.text
        elif isinstance(block, Paragraph):
            put(1, "".join(block.parts))
            row += 1
        elif isinstance(block, Grid):
            row, right = row + (row > 1), block.right
            for cells in (block.header, *block.rows):
                for i, text in enumerate(cells):
                    put(i + 1, text, bold=cells is block.header, wrap=i == block.prose, right=right[i])
                if block.prose is not None:
                    sheet.row_dimensions[row].height = 15 * (1 + width(cells[block.prose]) // WIDEST_COLUMN)
                row += 1
            for i, cells in enumerate(zip(block.header, *block.rows)):
                letter = openpyxl.utils.get_column_letter(i + 1)
                sheet.column_dimensions[letter].width = min(WIDEST_COLUMN, max(map(width, cells))) + 3
            row += 1
    for sheet in book:
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr = openpyxl.worksheet.properties.PageSetupProperties(fitToPage=True)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def to_docx(document: Document) -> bytes:
    docx = extra("docx", "word")
    file, points = docx.Document(), docx.shared.Pt
    page = file.sections[0]
    page.orientation, page.page_width, page.page_height = 1, page.page_height, page.page_width  # Landscape.
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = points(50)
    file.styles["Normal"].font.name, file.styles["Normal"].font.size = "Arial", points(10)
    file.core_properties.author = file.core_properties.comments = ""
    for block in document:
        if isinstance(block, Heading):
            file.add_heading(visible(block.text), block.level - 1)
        elif isinstance(block, Paragraph):
            file.add_paragraph(visible("".join(block.parts)))
        elif isinstance(block, Grid):
            table = file.add_table(0, len(block.header), style="Light List")
            table.autofit, right = False, block.right
            sizes = [14 + 5.2 * size for size in block.widths]
            if block.prose is not None:
                sizes[block.prose] = min(sizes[block.prose], max(120, ACROSS - sum(sizes) + sizes[block.prose]))
            for column, size in zip(table.columns, sizes):
                column.width = points(size * min(1, ACROSS / sum(sizes)))
            for cells in (block.header, *block.rows):
                for cell, text, is_right in zip(table.add_row().cells, cells, right):
                    run = cell.paragraphs[0].add_run(visible(str(text)))
                    run.font.size, run.bold = points(8), cells is block.header
                    cell.paragraphs[0].alignment = 2 * is_right
            file.add_paragraph()
    file.save(buffer := io.BytesIO())
    return buffer.getvalue()
