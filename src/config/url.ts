import * as v from "valibot";

export const httpUrl = v.pipe(
  v.string(),
  v.regex(/^https?:\/\/[^\s/@]+(\/\S*)?$/, "expected an http or https URL with no login in it"),
  v.transform((url) => url.replace(/\/+$/, "")),
);
