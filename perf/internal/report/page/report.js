"use strict";

// The page can be read without this script. The script adds the links at the top, sorts and
// filters the tables, and draws the heat maps.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Puts "n=8" before "n=16".
const compareNames = new Intl.Collator("en", {numeric: true}).compare;

function addElement(parent, tag, text = "") {
  const child = document.createElement(tag);
  child.textContent = text;
  parent.append(child);
  return child;
}

// Returns a function that tells whether a text has every word that was typed into an input.
function matcher(input) {
  const words = input.value.toLowerCase().split(/\s+/);
  return text => words.every(word => text.toLowerCase().includes(word));
}

function linkSections() {
  const nav = document.querySelector("nav");
  for (const section of all("section[id]")) {
    const link = addElement(nav, "a", section.querySelector("h2").textContent);
    link.href = "#" + section.id;
  }
}

// Sorting and filtering

// Turns a table's headings into buttons that sort it.
function makeSortable(table) {
  const headings = all("th", table);
  for (const [column, heading] of headings.entries()) {
    if (heading.matches(".fixed")) {
      continue;
    }
    const button = document.createElement("button");
    button.append(heading.firstChild);
    heading.prepend(button);
    button.onclick = () => {
      // The first click sorts text upwards and numbers downwards. Another turns the order round.
      const ascending = heading.ariaSort ? heading.ariaSort === "descending" : heading.matches(".text");
      for (const other of headings) {
        other.ariaSort = null;
      }
      heading.ariaSort = ascending ? "ascending" : "descending";
      sortRows(table.tBodies[0], column, ascending);
    };
  }
}

// Sorts by the cells' data-key, or by the rows' names if they have none. Empty cells come last.
function sortRows(body, column, ascending) {
  const entries = [...body.rows].map(row => ({
    row,
    key: row.cells[column].dataset.key,
    empty: !row.cells[column].textContent,
  }));
  const direction = ascending ? 1 : -1;
  entries.sort((a, b) => {
    if (a.empty !== b.empty) {
      return a.empty ? 1 : -1;
    }
    if (a.key === undefined) {
      return direction * compareNames(a.row.dataset.name, b.row.dataset.name);
    }
    return direction * (a.key - b.key);
  });
  body.append(...entries.map(entry => entry.row));
}

// Makes the controls above the cases filter them, and the telemetry and the sweeps too.
function enableFilters(controls) {
  controls.hidden = false;
  controls.oninput = () => {
    const matches = matcher(controls.querySelector("[type=search]"));
    const verdicts = all(":checked", controls).map(box => box.value);
    const rows = all("#cases tbody tr");
    for (const row of rows) {
      row.hidden = !matches(row.dataset.name) || !verdicts.includes(row.dataset.verdict);
    }
    for (const row of all("#telemetry tbody tr")) {
      row.hidden = !matches(row.dataset.name);
    }
    for (const figure of all("#sweeps figure")) {
      figure.hidden = !matches(figure.textContent);
    }
    const shown = rows.filter(row => !row.hidden);
    controls.querySelector("output").value = `${shown.length} of ${rows.length}`;
  };
}

// Heat maps

// The marks of a cell, as in matrix.go.
const FINE = 0;
const MISSING = 1;
const FAILED = 3;

// What heatmap.go packs for a change that is unknown.
const NO_CHANGE = -32768;

const DEVICES_PER_PAGE = 16;

// Reads what heatmap.go packed. Returns a function from a case's and a device's index to their cell.
async function unpackCells({devices, cases, cells}) {
  const packed = Uint8Array.from(atob(cells), c => c.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = new DataView(await new Response(stream).arrayBuffer());
  const marksOffset = 2 * devices.length * cases.length;
  return (row, device) => {
    const i = row * devices.length + device;
    const thousandths = data.getInt16(2 * i, true);
    const change = thousandths === NO_CHANGE ? null : thousandths / 10; // in percent
    const mark = data.getUint8(marksOffset + i);
    return {
      mark,
      change,
      severity: mark * 1e4 + (change ?? 0), // orders by mark, then by change
      opacity: mark === FINE ? Math.min(Math.abs(change) / 25, 0.45) : 1,
    };
  };
}

function cellText({mark, change}) {
  if (mark === MISSING) {
    return "missing";
  }
  if (mark === FAILED) {
    return "failed";
  }
  if (change === null) {
    return "·";
  }
  const sign = change > 0 ? "+" : "";
  const alarm = mark === FINE ? "" : "!";
  return sign + change + alarm;
}

// A HeatMap has an overview of all devices on a canvas, and a table of one page of them.
class HeatMap {
  rows = []; // the indices of the cases that pass the filter, in the chosen order
  columns = []; // likewise of the devices
  firstColumn = 0; // of the table's page

  constructor(root, data, cellAt) {
    this.root = root;
    this.data = data;
    this.cellAt = cellAt;
    this.findSeverities();
    this.part(".controls").oninput = () => this.update();
    this.part(".back").onclick = () => this.showPage(this.firstColumn - DEVICES_PER_PAGE);
    this.part(".on").onclick = () => this.showPage(this.firstColumn + DEVICES_PER_PAGE);
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  // Finds the severity of each device's and each case's worst cell.
  findSeverities() {
    const {devices, cases} = this.data;
    this.deviceSeverities = devices.map(() => -Infinity);
    this.caseSeverities = cases.map(() => -Infinity);
    for (let row = 0; row < cases.length; row++) {
      for (let device = 0; device < devices.length; device++) {
        const {severity} = this.cellAt(row, device);
        this.deviceSeverities[device] = Math.max(this.deviceSeverities[device], severity);
        this.caseSeverities[row] = Math.max(this.caseSeverities[row], severity);
      }
    }
  }

  update() {
    this.rows = this.choose(this.data.cases, this.part(".names"), this.caseSeverities);
    this.columns = this.choose(this.data.devices, this.part(".devices"), this.deviceSeverities);
    this.drawOverview();
    this.showPage(0);
  }

  // Returns the indices of the names that match an input, in the chosen order.
  choose(names, input, severities) {
    const matches = matcher(input);
    const chosen = [...names.keys()].filter(i => matches(names[i]));
    const worstFirst = this.part("select").selectedIndex === 0;
    if (worstFirst) {
      chosen.sort((a, b) => severities[b] - severities[a]);
    }
    return chosen;
  }

  // Shrinks the cells to a grid of patches, row by row. A patch has the opacity of its worst
  // cell, so that one device among thousands still shows.
  patchOpacities(across, down) {
    const opacities = new Float32Array(across * down);
    for (let y = 0; y < this.rows.length; y++) {
      const patchRow = Math.floor(y * down / this.rows.length);
      for (let x = 0; x < this.columns.length; x++) {
        const i = patchRow * across + Math.floor(x * across / this.columns.length);
        const {severity, opacity} = this.cellAt(this.rows[y], this.columns[x]);
        if (severity > 0) {
          opacities[i] = Math.max(opacities[i], opacity);
        }
      }
    }
    return opacities;
  }

  drawOverview() {
    const across = Math.min(this.columns.length, 256);
    const down = Math.min(this.rows.length, 40);
    const patchWidth = Math.floor(1280 / Math.max(across, 1));
    const patchHeight = Math.min(Math.floor(160 / Math.max(down, 1)), 16);
    const padding = 10;

    const canvas = this.part("canvas");
    canvas.width = across * patchWidth + 2 * padding;
    canvas.height = down * patchHeight + 2 * padding;
    const colour = getComputedStyle(this.root).getPropertyValue("--bad");
    const context = canvas.getContext("2d");
    context.fillStyle = colour;
    context.strokeStyle = colour;
    context.lineWidth = 2;
    for (const [i, opacity] of this.patchOpacities(across, down).entries()) {
      const x = padding + (i % across) * patchWidth;
      const y = padding + Math.floor(i / across) * patchHeight;
      context.globalAlpha = opacity;
      context.fillRect(x, y, patchWidth, patchHeight);
      if (opacity === 1) { // a marked cell gets a frame
        context.strokeRect(x - 5, y - 5, patchWidth + 10, patchHeight + 10);
      }
    }

    canvas.onclick = event => {
      const x = event.offsetX / canvas.clientWidth * canvas.width; // the style sheet scales the canvas
      const patch = Math.floor((x - padding) / patchWidth);
      this.showPage(Math.ceil(patch * this.columns.length / across));
    };
  }

  // Shows the page of devices that starts at a column, or as near to it as there is a full page.
  showPage(column) {
    const total = this.columns.length;
    const first = Math.max(0, Math.min(column, total - DEVICES_PER_PAGE));
    const devices = this.columns.slice(first, first + DEVICES_PER_PAGE);
    this.firstColumn = first;
    this.fillTable(devices);
    if (devices.length > 0) {
      this.part("output").value = `devices ${first + 1} to ${first + devices.length} of ${total}`;
    } else {
      this.part("output").value = "no device matches";
    }
    this.part(".back").disabled = first === 0;
    this.part(".on").disabled = first + DEVICES_PER_PAGE >= total;
  }

  fillTable(devices) {
    const table = this.part("table");
    table.replaceChildren();
    const headings = table.createTHead().insertRow();
    const names = devices.map(device => this.data.devices[device]);
    for (const name of ["", ...names]) {
      const heading = addElement(headings, "th", name);
      heading.title = name; // the heading itself may be cut off
    }
    const body = table.createTBody();
    for (const row of this.rows) {
      const tableRow = body.insertRow();
      addElement(tableRow, "th", this.data.cases[row]);
      for (const device of devices) {
        addCell(tableRow, this.cellAt(row, device));
      }
    }
  }
}

function addCell(tableRow, cell) {
  const element = addElement(tableRow, "td", cellText(cell));
  if (cell.mark !== FINE) {
    element.className = "marked";
    return;
  }
  const colour = cell.change > 0 ? "--bad" : "--link";
  element.style.background = `color-mix(in srgb, var(${colour}) ${100 * cell.opacity}%, transparent)`;
}

async function drawHeatMap(root) {
  const data = JSON.parse(root.querySelector("script").textContent);
  const map = new HeatMap(root, data, await unpackCells(data));
  map.update();
  map.part("canvas").hidden = data.devices.length <= DEVICES_PER_PAGE;
  map.part(".drawn").hidden = false;
}

linkSections();
all("table.sortable").forEach(makeSortable);
all("#cases .controls").forEach(enableFilters);

// The tests wait for this.
const drawn = Promise.all(all(".heat").map(drawHeatMap));
