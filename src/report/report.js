const picker = document.querySelector(".picker select");

function showPicked() {
  document.querySelectorAll("section.genes").forEach((section, index) => {
    section.hidden = index !== picker.selectedIndex;
  });
}

function save(svg) {
  const link = document.createElement("a");
  const text = new XMLSerializer().serializeToString(svg);
  link.href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  link.download = `${svg.getAttribute("aria-label")}.svg`;
  link.click();
}

if (picker) {
  picker.addEventListener("change", showPicked);
  // A browser restores the choice when the page is opened again.
  addEventListener("pageshow", showPicked);
}
for (const button of document.querySelectorAll("button.save")) {
  button.addEventListener("click", () => save(button.previousElementSibling));
}
