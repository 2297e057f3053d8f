/** The other origin that job logs are served from. It starts on first use. */
export class Storage {
  /** The headers of each download. */
  downloads = [];
  #texts = [];
  #listener;

  /** Gives the address of `text`. */
  publish(text) {
    const fetch = (request) => {
      this.downloads.push(request.headers.toJSON());
      return new Response(this.#texts[Number(new URL(request.url).pathname.slice(1))]);
    };
    this.#listener ??= Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
    return `http://127.0.0.1:${this.#listener.port}/${this.#texts.push(text) - 1}`;
  }

  stop() {
    this.#listener?.stop(true);
  }
}
