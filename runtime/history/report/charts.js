// Shows the values and events of the time that is pointed at, tapped, or chosen with the slider.
// Text is only ever set as text.
function followPointer() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const [charts, cursor, details] = ["charts", "cursor", "details"].map((id) => document.getElementById(id));
  const [bar, axis, slider] = [".timebar", ".axis", "input"].map((selector) => charts.querySelector(selector));
  const [outputs, labels] = ["output", ".label"].map((selector) => [...charts.querySelectorAll(selector)]);
  const last = data.times.length - 1;

  function showValues(column) {
    const values = data.values.map((row) => row[column] ?? "");
    outputs.forEach((output, row) => (output.textContent = values[row]));
    const named = values.flatMap((value, row) => (value ? `${labels[row].textContent} ${value}` : []));
    slider.value = column;
    slider.setAttribute("aria-valuetext", [data.times[column], ...data.events[column], ...named].join(", "));
  }

  function leave() {
    cursor.hidden = details.hidden = true;
    showValues(last);
  }

  // `y` is in the window. Beside a finger the details go above it, where the hand is not.
  function show(column, y, isAbove) {
    showValues(column);
    details.textContent = [data.times[column], ...data.events[column]].join("\n");
    cursor.hidden = details.hidden = false;
    const [whole, span] = [charts, axis].map((one) => one.getBoundingClientRect());
    const x = span.left - whole.left + (column / last) * span.width;
    const { offsetWidth: width, offsetHeight: height } = details;
    const left = column > last / 2 ? x - width - 14 : x + 14;
    const top = Math.max(isAbove ? y - height - 56 : y + 14, bar.getBoundingClientRect().bottom + 4);
    cursor.style.left = `${x}px`;
    details.style.left = `${Math.max(0, Math.min(left, whole.width - width))}px`;
    details.style.top = `${Math.min(top, innerHeight - height - 4) - whole.top}px`;
  }

  function point(event) {
    if (event.target === slider) return;
    const span = axis.getBoundingClientRect();
    const column = Math.round(((event.clientX - span.left) / span.width) * last);
    if (column < 0 || column > last) return leave();
    show(column, event.clientY, event.pointerType === "touch");
  }

  charts.onpointermove = charts.onpointerdown = point;
  // A finger leaves as it lifts, and what it chose stays until the next tap.
  charts.onpointerleave = (event) => event.pointerType === "touch" || slider.matches(":focus") || leave();
  document.onpointerdown = (event) => charts.contains(event.target) || leave();
  slider.oninput = slider.onfocus = () => show(slider.valueAsNumber, 0);
  slider.onblur = () => charts.matches(":active") || leave();
  charts.onpointercancel = (event) => event.target === slider || leave(); // the page scrolls
  leave();
}
