/** Thrown by a route to answer with GitHub's error body. */
export class ApiError extends Error {
  constructor(status, message, { errors, headers } = {}) {
    super(message);
    this.response = Response.json(
      { message, errors, documentation_url: "https://docs.github.com/rest", status: String(status) },
      { status, headers },
    );
  }
}

export function notFound() {
  return new ApiError(404, "Not Found");
}

export function invalid(resource, field, message) {
  return new ApiError(422, "Validation Failed", { errors: [{ resource, code: "custom", field, message }] });
}

/** Answers with the page that `url` asks for. `wrap` builds the body of a list that sits inside an object. */
export function paginate(url, items, wrap = (page) => page) {
  const size = Math.min(Number(url.searchParams.get("per_page")) || 30, 100);
  const page = Number(url.searchParams.get("page")) || 1;
  const last = Math.ceil(items.length / size);
  const neighbours = { ...(page > 1 && { prev: page - 1, first: 1 }), ...(page < last && { next: page + 1, last }) };
  const link = Object.entries(neighbours).map(([relation, number]) => {
    const target = new URL(url);
    target.searchParams.set("page", String(number));
    return `<${target}>; rel="${relation}"`;
  });
  const headers = link.length > 0 ? { link: link.join(", ") } : {};
  return Response.json(wrap(items.slice((page - 1) * size, page * size)), { headers });
}
