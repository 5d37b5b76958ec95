// Calls to the server, and what to say when one fails.
const PATIENCE = 20_000; // milliseconds

// `reason` is a key of WORDS. `detail` is the server's own sentence, which is in English.
class Failure extends Error {
  constructor(reason, { status, detail = "" } = {}) {
    super(reason);
    Object.assign(this, { reason, status, detail });
  }
}

const REASONS = { 401: "token_wrong", 403: "forbidden", 404: "gone", 409: "faulty", 413: "too_large", 429: "busy", 500: "failed", 503: "no_database" };

// `reasons` has this call's own words for a status. A status of 401 that has none is our token's.
async function ask(path, { method = "GET", body, query, key, reasons = {}, signal = AbortSignal.timeout(PATIENCE) } = {}) {
  const token = kept.get("token");
  const response = await fetch(ROOT + path + (query ? `?${new URLSearchParams(query)}` : ""), {
    method,
    headers: { ...(token && { Authorization: `Bearer ${token}` }), ...(key && { "Idempotency-Key": key }) },
    body: body instanceof Blob ? body : JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  const { status } = response, { error } = await response.json().catch(() => ({})); // A proxy answers in HTML.
  if (status === 401 && !reasons[401]) lock(token);
  const isFromGateway = !error && [502, 504].includes(status);
  const reason = (!isFromGateway && reasons[status]) || (REASONS[status] ?? (status < 500 ? "refused" : "unanswered"));
  throw new Failure(reason, { status, detail: reason === "gone" ? "" : (error?.message ?? error) });
}

// The id goes in the query, as a browser takes `.` and `..` out of a path.
const askBeing = (id, rest, { query, ...options } = {}) => ask(`v1/beings/-${rest}`, { ...options, query: { id, ...query } });
const post = async (id, rest, body, options) => (await askBeing(id, rest, { method: "POST", body, ...options })).json();

const causeOf = (error) => ({ reason: error.reason ?? "unanswered", detail: error.detail });

function told(error) {
  const { reason, detail } = causeOf(error);
  const more = detail && element("details", "", element("summary", "", WORDS.details), Object.assign(element("code", "", String(detail)), { lang: "en" }));
  return element("div", "", WORDS[reason], more);
}

function lock(refused) {
  if (refused !== kept.get("token")) return; // an answer to an earlier attempt
  if (document.body.dataset.view === "locked") return;
  kept.set("token");
  document.body.dataset.view = "locked";
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  $("#forget").hidden = true;
  $("#unlock .problem").hidden = !refused;
  $("#unlock [name=token]").focus();
}
