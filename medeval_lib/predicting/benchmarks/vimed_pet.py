"""The reader of ViMed-PET, as repackaged in thainamhoang/ViMed-PET-CT."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial

from medeval_lib.predicting.benchmarks import manifest
from medeval_lib.predicting.benchmarks.entries import Absent, ListedItem
from medeval_lib.predicting.benchmarks.sources import Source, SourceRow, rows_of
from medeval_lib.predicting.media import Medium, PetCt, Volume

_TEST_MONTHS = {2017: (12,), 2018: (11, 12), 2019: (12,), 2023: (11, 12)}
_SECTIONS = {"findings": "Mô tả hình ảnh", "impression": "Nhận định kết quả"}


def studies(source: Source) -> Iterator[ListedItem]:
    table = source.table(source.lists("metadata.csv")[0])
    if source.chosen and "report_path" not in table.columns:
        yield from manifest.entries(source, report="pet_report")
        return
    for row in rows_of(table):
        year, month = row.text("year"), re.search(r"THANG (\d+)", row.filled("pet_path"))
        if not month or not year.isdigit() or int(year) not in _TEST_MONTHS:
            raise row.fault("the split needs a year of 2017-2019 or 2023, and a month such as 'THANG 12' in pet_path.")
        if int(month[1]) in _TEST_MONTHS[int(year)]:
            sections = _report(source, row)
            media = partial(_scans, source, row.text("pet_path"), row.text("ct_path", optional=True))
            record = {"image": row.text("pet_path"), **sections}
            name = f"{year}-{month[1]}-{row.filled('name')}"
            yield ListedItem(name, "pet_report", record, media, has_reference=any(sections.values()))


def _report(source: Source, row: SourceRow) -> dict[str, str]:
    try:
        path = source.find(row.filled("report_path"), "report")
    except Absent:
        return {}
    written = {unicodedata.normalize("NFC", k): v for entry in source.rows(path) for k, v in entry.cells.items()}
    del source.files[path]  # hundreds of reports would bury the list
    report, sections = SourceRow(written, 1, str(path)), {}
    for section, key in _SECTIONS.items():
        if isinstance(report[key], dict):
            regions = SourceRow(report[key], 1, str(path))
            sections[section] = " ".join(filter(None, map(regions.text, regions.cells)))
        else:
            sections[section] = report.text(key)
    return sections


def _scans(source: Source, pet_name: str, ct_name: str) -> list[Medium]:
    pet = source.find_large(pet_name, "volume")
    return [PetCt(pet, source.find_large(ct_name, "volume")) if ct_name else Volume(pet, "PET")]
