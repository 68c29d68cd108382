// Deep zoom over the page, with the search's words marked on it.
const stage = document.querySelector(".stage");
const boxes = JSON.parse(stage.dataset.boxes);
const still = matchMedia("(prefers-reduced-motion: reduce)").matches;

const viewer = OpenSeadragon({
  element: stage,
  tileSources: JSON.parse(stage.dataset.information),
  drawer: "canvas",
  showNavigationControl: false,
  animationTime: still ? 0 : 0.5,
  maxZoomPixelRatio: 2.5,
  viewportMargins: { left: 16, top: 16, right: 16, bottom: 16 },
  // A busy server refuses a tile and asks for a second's patience.
  imageLoaderLimit: 4,
  tileRetryMax: 5,
  tileRetryDelay: 1000,
});
viewer.canvas.setAttribute("role", "application");
viewer.canvas.ariaLabel = "The page image. Arrow keys move it; plus and minus zoom.";

viewer.addHandler("open", () => {
  const image = viewer.world.getItemAt(0);
  for (const box of boxes) {
    const element = document.createElement("div");
    element.className = "found";
    viewer.addOverlay({ element, location: image.imageToViewportRectangle(...box) });
  }
});
const failure = document.querySelector(".stage-failed");
viewer.addHandler("tile-load-failed", ({ maxReached }) => { if (maxReached) failure.hidden = false; });
viewer.addHandler("tile-loaded", () => { failure.hidden = true; });

const zoomBy = (factor) => viewer.viewport.zoomBy(factor).applyConstraints();
const ACTIONS = {
  in: () => zoomBy(1.6),
  out: () => zoomBy(1 / 1.6),
  fit: () => viewer.viewport.goHome(),
  turn: () => viewer.viewport.rotateBy(90),
};
for (const button of document.querySelectorAll(".zoom button")) {
  button.addEventListener("click", ACTIONS[button.value]);
}
document.querySelector(".zoom").hidden = false;

const text = document.querySelector(".page-text");
const first = text.querySelector("mark");
if (first) text.scrollTop = first.offsetTop - text.clientHeight / 3;
