"use strict";
// Text reaches the page only through `append` and `textContent`, so a transcript can never become markup.

const PAGE_SIZE = 25;
const MODALITIES = ["vo", "ao", "av"];
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const byId = (id) => document.getElementById(id);
const loads = new Map();
const view = { cell: null, masks: [], rows: [], found: [], page: 0, turn: 0, clips: new Map() };

function load(name) {
  if (!loads.has(name)) {
    const pending = {};
    pending.promise = new Promise((resolve, reject) => {
      pending.resolve = resolve;
      const script = element("script");
      script.src = `data/${name}.js`;
      script.onerror = () => reject(new Error(`data/${name}.js is missing. Copy the report's whole folder.`));
      document.head.append(script);
    });
    loads.set(name, pending);
  }
  return loads.get(name).promise;
}

// Each data script calls this.
function received(name, value) {
  loads.get(name).resolve(value);
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function definitions(entries) {
  return entries.flatMap(([name, lines]) => [element("dt", "", name), ...lines.map((line) => element("dd", "", line))]);
}

function showError(error) {
  byId("status").textContent = error.message;
  byId("cell").showModal();
}

async function openCell(button) {
  const section = button.closest("section");
  const [table, clips] = await Promise.all([load(section.id), load("clips")]);
  const cell = table.cells[[...section.querySelectorAll("td button")].indexOf(button)];
  view.clips = new Map(Object.entries(clips.corpora).map(([corpus, pairs]) => [corpus, new Map(pairs)]));
  Object.assign(view, { cell, masks: table.masks });
  byId("title").textContent = [cell.table, cell.row, cell.column].join("  ›  ");
  byId("value").textContent = cell.value;
  byId("interval").textContent = cell.interval;
  byId("facts").replaceChildren(...definitions(cell.facts));
  byId("part").replaceChildren(...cell.parts.map((part, n) => new Option(`${"AB"[n]}: ${part.title}`, n)));
  byId("part").hidden = cell.parts.length < 2;
  byId("search").value = cell.utterance ?? "";
  byId("show").value = "all";
  for (const id of ["tools", "provenance", "pages", "legend"]) byId(id).hidden = !cell.parts.length;
  byId("cell").showModal();
  byId("cell").scrollTop = 0;
  await openPart();
}

async function openPart() {
  const part = view.cell.parts[byId("part").value];
  const turn = ++view.turn;
  view.rows = [];
  byId("utterances").replaceChildren();
  byId("trails").replaceChildren();
  byId("status").textContent = part ? "Loading…" : "";
  if (!part) return;
  const sheets = await Promise.all(part.sources.map((source) => load(source.sheet)));
  await Promise.all(sheets.map(loadOtherModalities));
  if (turn !== view.turn) return; // another cell was chosen meanwhile
  for (const sheet of sheets) {
    byId("trails").append(element("h3", "", sheet.file), element("dl", "", ...definitions(sheet.provenance)));
  }
  byId("provenance").open ||= !part.scored;
  view.rows = sheets.flatMap((sheet, n) => selectedRows(sheet, atob(view.masks[part.sources[n].mask]), part.measure));
  refresh();
}

async function loadOtherModalities(sheet) {
  const names = MODALITIES.filter((modality) => sheet.modalities[modality]);
  sheet.others = await Promise.all(names.map((modality) => load(sheet.modalities[modality])));
  for (const other of sheet.others) other.places ??= new Map(other.id.map((id, index) => [id, index]));
}

function countEdits(edits) {
  let errors = 0;
  let words = 0;
  for (const edit of edits) {
    errors += edit !== "=";
    words += edit !== "I";
  }
  return { errors, words };
}

function selectedRows(sheet, bits, measure) {
  const own = sheet.counts[measure];
  const rows = [];
  for (let index = 0; index < sheet.id.length; index++) {
    if (bits.charCodeAt(index >> 3) & (1 << (index & 7))) {
      const counts = own ? { errors: own.errors[index], words: own.words[index] } : countEdits(sheet.edits?.[index] ?? "");
      rows.push({ sheet, index, own, ...counts });
    }
  }
  return rows;
}

// The same utterance in each modality that scored it against the same reference.
function versions({ sheet, index }) {
  return sheet.others
    .map((other) => ({ sheet: other, index: other.places.get(sheet.id[index]) }))
    .filter((one) => one.sheet.reference[one.index] === sheet.reference[index] && !one.sheet.excluded[one.index]);
}

function clipOf({ sheet, index }) {
  return view.clips.get(sheet.corpus)?.get(sheet.id[index]);
}

function searchText(row) {
  const { sheet, index } = row;
  const said = versions(row).map((one) => one.sheet.hypothesis[one.index]);
  const fields = [sheet.id[index], sheet.speaker[index], sheet.excluded[index], sheet.reference?.[index], ...said];
  return fields.join("\n").toLowerCase();
}

function refresh() {
  const wanted = byId("search").value.trim().toLowerCase();
  const shown = { all: () => true, clip: clipOf, excluded: (row) => row.sheet.excluded[row.index] }[byId("show").value];
  const rate = (row) => row.errors / Math.max(1, row.words);
  const order = {
    errors: (a, b) => b.errors - a.errors || rate(b) - rate(a),
    rate: (a, b) => rate(b) - rate(a) || b.errors - a.errors,
    listed: () => 0,
  }[byId("order").value];
  view.found = view.rows.filter((row) => shown(row) && (!wanted || (row.text ??= searchText(row)).includes(wanted)));
  view.found.sort(order);
  showPage(0);
}

function showPage(page) {
  const first = page * PAGE_SIZE;
  const rows = view.found.slice(first, first + PAGE_SIZE);
  const total = view.found.length.toLocaleString("en");
  view.page = page;
  byId("utterances").replaceChildren(...rows.map(utteranceItem));
  byId("status").textContent = rows.length ? `${first + 1}–${first + rows.length} of ${total} utterances` : "No utterances";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= view.found.length;
}

// Counts without a unit are the seconds that a clip took.
function counted({ sheet, own, errors, words }) {
  if (own && !own.unit) return `${(1000 * errors).toFixed(1)} ms`;
  return sheet.edits && `${errors} errors / ${words} ${own?.unit ?? "words"}`;
}

function utteranceItem(row) {
  const { sheet, index } = row;
  const excluded = sheet.excluded[index];
  const outcome = excluded ? `excluded: ${excluded}` : counted(row);
  const about = [sheet.corpus, sheet.id[index], `speaker ${sheet.speaker[index]}`, outcome].filter(Boolean);
  const text = element("div", "", element("p", "quiet", about.join("  ·  ")));
  if (sheet.edits && !excluded) text.append(alignment(row));
  const item = element("li", "", text);
  if (clipOf(row)) {
    const video = Object.assign(element("video"), { src: `clips/${clipOf(row)}`, controls: true });
    video.title = "The mouth clip, without any test condition";
    item.append(video);
  }
  return item;
}

// Slot 2n + 1 holds what became of reference word n, and slot 2n what was inserted before it.
function slots({ sheet, index }, reference) {
  const said = sheet.hypothesis[index].split(" ");
  const found = [];
  let word = 0;
  for (const edit of sheet.edits[index]) {
    if (edit === "I") (found[2 * word] ??= { edit, words: [] }).words.push(said.shift());
    else found[2 * word + 1] = { edit, words: [edit === "D" ? reference[word] : said.shift()] };
    word += edit !== "I";
  }
  return found;
}

function alignment(row) {
  const reference = row.sheet.reference[row.index].split(" ").filter(Boolean);
  const lines = versions(row);
  const labels = lines.map(({ sheet, index }) => {
    const clean = sheet.condition === row.sheet.condition ? "" : ` (${sheet.condition})`;
    const label = `${sheet.modality.toUpperCase()}${clean}  ${countEdits(sheet.edits[index]).errors}`;
    return element("span", sheet === row.sheet ? "own" : "", label);
  });
  const grid = element("div", "alignment", element("div", "labels", element("span", "", "Ref"), ...labels));
  const filled = lines.map((line) => slots(line, reference));
  for (let slot = 0; slot <= 2 * reference.length; slot++) {
    const column = filled.map((line) => line[slot]);
    if (!column.some(Boolean)) continue;
    const words = column.map((one) => element("span", one?.edit.replace("=", ""), one?.words.join(" ") ?? ""));
    grid.append(element("div", "", element("span", "", slot % 2 ? reference[slot >> 1] : ""), ...words));
  }
  return grid;
}

// A table is one stop for the Tab key.
function moveFocus(event) {
  if (!ARROWS[event.key] || !event.target.matches("td button")) return;
  const [down, across] = ARROWS[event.key];
  const cell = event.target.parentElement;
  const row = cell.closest("tbody").rows[cell.parentElement.sectionRowIndex + down];
  const next = row?.cells[cell.cellIndex + across]?.querySelector("button");
  event.preventDefault();
  if (!next) return;
  [event.target.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}

byId("main").addEventListener("keydown", moveFocus);
byId("main").addEventListener("click", (event) => {
  const button = event.target.closest("td button");
  if (button) openCell(button).catch(showError);
});
byId("cell").addEventListener("click", (event) => event.target === byId("cell") && byId("cell").close());
byId("cell").addEventListener("close", () => document.querySelectorAll("video").forEach((video) => video.pause()));
byId("part").addEventListener("change", () => openPart().catch(showError));
for (const id of ["search", "order", "show"]) byId(id).addEventListener("input", refresh);
byId("previous").addEventListener("click", () => showPage(view.page - 1));
byId("next").addEventListener("click", () => showPage(view.page + 1));
