// Names the controls that Datasette leaves unnamed, for screen readers.
const NAMES = {
  "select[name^=_filter_column]": "Column",
  "select[name^=_filter_op]": "Comparison",
  "input[name^=_filter_value]": "Value",
  "select[name=_sort]": "Sort by",
  "textarea": "SQL",
  "a.cross": "Remove this facet",
};

addEventListener("load", () => {
  for (const [selector, name] of Object.entries(NAMES)) {
    for (const control of document.querySelectorAll(selector)) control.ariaLabel = name;
  }
  for (const table of document.querySelectorAll(".table-wrapper")) table.tabIndex = 0;
});
