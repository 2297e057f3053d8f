import { ApiError } from "../http.ts";
import { findPull } from "./shapes.ts";

function relabel(pull, labels) {
  const [before, after] = [new Set(pull.labels), new Set(labels)];
  for (const name of after.difference(before)) pull.record("LabeledEvent", { label: { name } });
  for (const name of before.difference(after)) pull.record("UnlabeledEvent", { label: { name } });
  pull.labels = [...after];
  return pull.labels.map((name) => ({ name }));
}

/** A label that the repository lacks is made on the way. */
function add(call) {
  const pull = findPull(call);
  return relabel(pull, [...pull.labels, ...call.body.labels]);
}

function remove(call) {
  const pull = findPull(call);
  if (!pull.labels.includes(call.name)) throw new ApiError(404, "Label does not exist");
  const kept = pull.labels.filter((name) => name !== call.name);
  return relabel(pull, kept);
}

export const labelRoutes = [
  ["POST", "/issues/:number/labels", "write", add],
  ["DELETE", "/issues/:number/labels/:name", "write", remove],
];
