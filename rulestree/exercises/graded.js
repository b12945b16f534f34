// The file to hand in holds the sheet's code, and each line of the forms as it reads with the answers in it.
function answers() {
  const text = (element) => [...element.childNodes].map((part) => part.value ?? part.textContent).join("");
  const lines = [...document.querySelectorAll("section :is(h3, p, tr):not([hidden])")];
  return JSON.stringify([[spec.code], ...lines.map((line) => (line.cells ? [...line.cells].map(text) : [text(line)]))]);
}

let saved = null;
function show() {
  // A form drops the rows of each column that its path settles.
  for (const section of document.querySelectorAll("section")) {
    const steps = [...section.querySelectorAll("select[name*=path]")].map((list) => list.value.replace(/^ AND /, ""));
    const settled = steps.flatMap((step) => spec.settled[step] ?? []);
    section.querySelectorAll("tbody tr").forEach((row, place) => { row.hidden = settled.includes(place); });
  }
  if (saved === null) return say("");
  say(saved === answers() ? `Saved as ${spec.file}, among your downloads. Hand in that file.`
    : "Your answers have changed since you saved them. Save again, and hand in the new file.");
}

document.getElementById("save").addEventListener("click", () => {
  if (![...fields.values()].some((field) => field.value.trim())) {
    saved = null;
    return say("Nothing is filled in, so no file was saved.");
  }
  saved = answers();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([saved], { type: "application/json" }));
  link.download = spec.file;
  link.click();
  show();
});
document.addEventListener("input", show);
show();
