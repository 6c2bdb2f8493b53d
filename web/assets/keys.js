// Shortcuts. Every screen works without them.
"use strict";

// A key clicks the last control that names it in `data-key`, or puts the cursor there.
document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea");
  // A key that is held down must not go on to accept the next proposal too.
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...document.querySelectorAll("[data-key]")].findLast((it) => it.dataset.key === event.key);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) {
    control.focus();
    control.select();
  } else {
    control.click();
  }
});

// A graph that is wider than the window opens at its middle card.
const middle = document.querySelector(".graph .distance-0");
if (middle) {
  const [graph, box] = [middle.closest(".graph"), middle.getBoundingClientRect()];
  graph.scrollLeft += box.left + box.width / 2 - innerWidth / 2;
}
