import { HlorankError, messageOf } from "../errors.ts";

/** Fetches one of the package's own files in a browser. */
export async function fetchAsset(url: string): Promise<Response> {
  try {
    const response = await fetch(url);
    // A development server answers for a missing file with its front page.
    if (!response.ok || response.headers.get("content-type")?.startsWith("text/html")) {
      throw new Error(response.ok ? "the server sent a page" : `HTTP ${response.status}`);
    }
    return response;
  } catch (error) {
    throw new HlorankError(
      "engine-failure",
      `Could not load ${url} (${messageOf(error)}). Serve the whole of hlorank's dist folder, with CORS if it is on ` +
        'another origin. Under Vite, add "hlorank" to optimizeDeps.exclude.',
    );
  }
}
