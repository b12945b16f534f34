"""A document as an Excel workbook or a Word file. Both need an optional extra."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from typing import Any

from ..core.messages import extra
from .document import Document, Figure, Grid, Heading, Item, Paragraph, Picture, Span, visible, width
from .spreadsheets import put_text

WIDEST_COLUMN = 70  # In a worksheet, in characters.
PROSE_WIDTH = 110  # Of a worksheet's paragraphs, in characters.
LINE = 15  # A worksheet's row, in points.
LOWEST_FROZEN = 8  # A header further down would freeze most of the screen.
ACROSS, DOWN = 690, 430  # The room for a Word page's table or picture, in points.


def to_xlsx(document: Document) -> bytes:
    """A sheet for each section."""
    openpyxl = extra("openpyxl", "excel")
    book = openpyxl.Workbook()
    book.remove(book.active)
    starts = [place for place, block in enumerate(document) if isinstance(block, Heading) and block.level == 2]
    for start, end in zip([0, *starts[1:]], [*starts[1:], len(document)]):  # A title goes above the first section.
        names = [block.text for block in document[start:end] if isinstance(block, Heading) and block.level == 2]
        blocks = [block for place, block in enumerate(document[start:end], start) if place not in starts]
        Worksheet(openpyxl, book.create_sheet(names[0] if names else "Table")).fill(blocks)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _with_spans_apart(grid: Grid) -> Grid:
    """A range as two columns of numbers."""
    spans = {i for row in grid.rows[:1] for i, cell in enumerate(row) if isinstance(cell, Span)}

    def apart(row: Sequence[str]) -> list[str]:
        cells: list[str] = []
        for i, cell in enumerate(row):
            halves = list(map(Figure.share, cell.ends)) if isinstance(cell, Span) else [f"{cell} from", "to"]
            cells += halves if i in spans else [cell]
        return cells

    return grid._replace(header=apart(grid.header), rows=list(map(apart, grid.rows)))


class Worksheet:
    def __init__(self, openpyxl: Any, sheet: Any) -> None:
        self.openpyxl, self.sheet, self.row = openpyxl, sheet, 1
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr = openpyxl.worksheet.properties.PageSetupProperties(fitToPage=True)
        sheet.sheet_view.showGridLines = False

    def fill(self, blocks: Document) -> None:
        blocks = [_with_spans_apart(block) if isinstance(block, Grid) else block for block in blocks]
        widths = self._widths([block for block in blocks if isinstance(block, Grid)])
        for block in blocks:
            if isinstance(block, Grid):
                self._table(block)
            elif isinstance(block, Picture):
                self._picture(block)
            elif isinstance(block, Heading):
                size = 16 if block.level == 1 else 12
                self._put(1, block.text).font = self.openpyxl.styles.Font("Calibri", size, bold=True)
                self._next_row(1)
            else:
                text = ("• " if isinstance(block, Item) else "") + "".join(block.parts)
                self._put(1, text, wrap=True)
                self.sheet.merge_cells(start_row=self.row, end_row=self.row, start_column=1, end_column=len(widths))
                self._next_row(1.1 * width(text) / sum(widths))

    def _widths(self, grids: list[Grid]) -> list[int]:
        """A last, empty column makes room for the paragraphs, if they need it."""
        widest: dict[int, int] = {}
        for grid in grids:
            for i, cells in enumerate(zip(grid.header, *grid.rows)):  # A heading also holds the filter's button.
                widest[i] = max(widest.get(i, 0), width(cells[0]) + 5, min(WIDEST_COLUMN, max(map(width, cells))) + 5)
        widths = list(widest.values()) or [PROSE_WIDTH // 2]
        widths += [PROSE_WIDTH - sum(widths)] if sum(widths) < PROSE_WIDTH else []
        for place, size in enumerate(widths, start=1):
            self.sheet.column_dimensions[self.openpyxl.utils.get_column_letter(place)].width = size
        return widths

    def _put(self, column: int, text: str, wrap: bool = False, right: bool = False) -> Any:
        cell = self.sheet.cell(self.row, column)
        if isinstance(text, Figure):
            cell.value, cell.number_format = text.value if math.isfinite(text.value) else None, text.style
        elif text:
            put_text(cell, visible(text))
        cell.alignment = self.openpyxl.styles.Alignment("right" if right else "left", "top", wrap_text=wrap, indent=1)
        return cell

    def _next_row(self, lines: float) -> None:
        self.sheet.row_dimensions[self.row].height = LINE * (1 + int(lines))
        self.row += 1

    def _table(self, grid: Grid) -> None:
        styles, right = self.openpyxl.styles, grid.right
        top = self.row = self.row + 1 if self.row > 1 else 1
        for i, text in enumerate(grid.header):
            cell = self._put(i + 1, text)
            cell.alignment = styles.Alignment("right" if right[i] else "left", indent=2 if right[i] else 1)
            cell.font, cell.fill = styles.Font("Calibri", 11, bold=True), styles.PatternFill("solid", fgColor="EEF1F4")
        self.row += 1
        rule = styles.Border(bottom=styles.Side("thin", color="D0D7DE"))
        for cells in grid.rows:
            for i, text in enumerate(cells):
                self._put(i + 1, text, wrap=i == grid.prose, right=right[i]).border = rule
            self._next_row(0 if grid.prose is None else width(cells[grid.prose]) / WIDEST_COLUMN)
        if not self.sheet.auto_filter.ref:  # A sheet can have one.
            corner = self.sheet.cell(self.row - 1, len(grid.header)).coordinate
            self.sheet.auto_filter.ref, self.sheet.print_title_rows = f"A{top}:{corner}", f"{top}:{top}"
            self.sheet.freeze_panes = f"A{top + 1}" if top <= LOWEST_FROZEN else None
        self.row += 1

    def _picture(self, picture: Picture) -> None:
        if picture.png:
            image = self.openpyxl.drawing.image.Image(io.BytesIO(picture.png))
            image.width, image.height = (96 * inches for inches in picture.size)
            self.sheet.add_image(image, f"A{self.row}")
            self.sheet.page_setup.fitToHeight = 1
            self.row += 2 + int(72 * picture.size[1] / LINE)


def to_docx(document: Document) -> bytes:
    docx = extra("docx", "word")
    file, points = docx.Document(), docx.shared.Pt
    page = file.sections[0]
    page.orientation, page.page_width, page.page_height = 1, page.page_height, page.page_width  # Landscape.
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = points(50)
    file.styles["Normal"].font.name, file.styles["Normal"].font.size = "Arial", points(10)
    file.styles["Normal"].paragraph_format.space_after = points(5)
    file.core_properties.author = file.core_properties.comments = ""
    for block, following in zip(document, [*document[1:], None]):
        if isinstance(block, Heading):
            file.add_heading(visible(block.text), block.level - 1)
        elif isinstance(block, Paragraph):
            style = "List Bullet" if isinstance(block, Item) else None
            paragraph = file.add_paragraph(visible("".join(block.parts)), style)
            paragraph.paragraph_format.keep_with_next = isinstance(following, Grid | Picture)
        elif isinstance(block, Grid):
            _word_table(docx, file, block)
        elif block.png:
            across, down = (72 * inches for inches in block.size)
            shape = file.add_picture(io.BytesIO(block.png), points(across * min(1, ACROSS / across, DOWN / down)))
            shape._inline.docPr.set("descr", visible(block.about))
    file.save(buffer := io.BytesIO())
    return buffer.getvalue()


def _word_table(docx: Any, file: Any, grid: Grid) -> None:
    points, table = docx.shared.Pt, file.add_table(0, len(grid.header), style="Light List")
    table.autofit, right = False, grid.right
    sizes = [14 + 5.2 * size for size in grid.widths]
    if grid.prose is not None:
        sizes[grid.prose] = min(sizes[grid.prose], max(120, ACROSS - sum(sizes) + sizes[grid.prose]))
    for column, size in zip(table.columns, sizes):
        column.width = points(size * min(1, ACROSS / sum(sizes)))
    for place, cells in enumerate((grid.header, *grid.rows)):
        row = table.add_row()
        for switch in ("w:cantSplit", "w:tblHeader") if place == 0 else ("w:cantSplit",):  # The header repeats.
            row._tr.get_or_add_trPr().append(docx.oxml.OxmlElement(switch))
        for cell, text, is_right in zip(row.cells, cells, right):
            paragraph = cell.paragraphs[0]
            run = paragraph.add_run(visible(str(text)))
            run.font.size, run.bold = points(8), place == 0
            paragraph.alignment = 2 if is_right else 0
            paragraph.paragraph_format.keep_with_next = place < min(len(grid.rows), 8)  # A short table stays whole.
    file.add_paragraph()
