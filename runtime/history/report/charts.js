// Shows the values and events at the time under the pointer. Text is only ever set as text.
function followPointer() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const [charts, cursor, details] = ["charts", "cursor", "details"].map((id) => document.getElementById(id));
  const outputs = charts.querySelectorAll("output");
  const last = data.times.length - 1;

  function showValues(column) {
    outputs.forEach((output, row) => (output.textContent = data.values[row][column] ?? ""));
  }

  function leave() {
    cursor.hidden = details.hidden = true;
    showValues(last);
  }

  function point(event) {
    const axis = charts.querySelector(".axis").getBoundingClientRect();
    const column = Math.round(((event.clientX - axis.left) / axis.width) * last);
    if (column < 0 || column > last) return leave();
    showValues(column);
    details.textContent = [data.times[column], ...data.events[column]].join("\n");
    cursor.hidden = details.hidden = false;
    cursor.style.left = `${axis.left - charts.getBoundingClientRect().left + (column / last) * axis.width}px`;
    const left = column > last / 2 ? event.clientX - details.offsetWidth - 14 : event.clientX + 14;
    details.style.left = `${Math.max(0, left)}px`;
    details.style.top = `${Math.min(event.clientY + 14, innerHeight - details.offsetHeight - 4)}px`;
  }

  charts.addEventListener("pointermove", point);
  charts.addEventListener("pointerdown", point);
  charts.addEventListener("pointerleave", leave);
}
