"""Making and marking a class's sheets: the time for 20 students and for 200."""

import tempfile
import time
from pathlib import Path

from rulestree import hand_out, mark


def seconds(students):
    """Each student hands in the key with its high entropies made wrong, so that slips are looked for too."""
    with tempfile.TemporaryDirectory() as name:
        folder, start = Path(name), time.process_time()
        hand_out(range(students), folder / "issued", "md")
        making = time.process_time() - start
        (folder / "back").mkdir()
        for sheet in (folder / "issued/sheets").iterdir():
            key = (
                (folder / "issued/keys" / sheet.name).read_text("utf-8").replace("1.000", "0.693").replace("0.9", "0.6")
            )
            (folder / "back" / sheet.name).write_text(key + sheet.read_text("utf-8").splitlines()[-1], "utf-8")
        start = time.process_time()
        mark(folder / "back", folder / "issued").save(folder / "marks")
        return making, time.process_time() - start


seconds(2)  # Imports are not timed.
times = {students: seconds(students) for students in (20, 200)}
for students, (making, marking) in times.items():
    print(f"{students} students: {making:.2f} s to make, {marking:.2f} s to mark")
print(f"200 take {sum(times[200]) / sum(times[20]):.1f} times as long as 20")
