// Calls to the server, and their loading and error states.
import { useEffect, useRef, useState } from "./preact.js";
import { shared, redraw } from "./state.js";

// A question's stream has the server's own deadline instead.
const TIMEOUT_MS = 90_000;

// `status` is the HTTP status, or 0 if no whole reply came. `detail` is the server's English sentence.
export class RequestError extends Error {
  constructor(status, detail) {
    super(detail);
    Object.assign(this, { status, detail });
  }
}

async function send(path, { method, body, signal }) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method: method ?? (body ? "POST" : "GET"), body: JSON.stringify(body), headers, signal });
  if (response.ok) return response;
  if (response.status === 401 && path.startsWith("api/")) loadSession().catch(() => {});
  throw new RequestError(response.status, (await response.json().catch(() => ({}))).detail);
}

export async function request(path, options = {}) {
  const signal = AbortSignal.any([AbortSignal.timeout(options.timeout ?? TIMEOUT_MS), options.signal].filter(Boolean));
  const response = await send(path, { ...options, signal });
  return response.status === 204 ? null : response.json();
}

export async function* streamEvents(path, options) {
  const reader = (await send(path, options)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

export async function loadSession() {
  const reply = await request("auth/session");
  // The screen stays behind the sign-in dialog, so that nothing typed is lost.
  Object.assign(shared, reply.allowed ? { session: reply, refusal: null } : { refusal: reply });
  redraw();
}

// Gets `path`, unless it is null. `reload` keeps what is shown until the new reply has come.
export function useLoad(path) {
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    if (!path) return setState({});
    const leaving = new AbortController();
    const settle = (result) => leaving.signal.aborted || setState({ path, round, ...result });
    request(path, { signal: leaving.signal }).then((data) => settle({ data }), (error) => settle({ error }));
    return () => leaving.abort();
  }, [path, round, shared.session]);
  const { data, error } = state.path === path ? state : {};
  const isFresh = state.round === round;
  return { data, isFresh, error: isFresh && error, reload: () => setRound((n) => n + 1) };
}

// Runs one change at a time. `run` resolves to whether it worked.
export function useAction() {
  const [state, setState] = useState({});
  const isRunning = useRef(false);
  async function run(work) {
    if (isRunning.current) return false;
    isRunning.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({});
      return true;
    } catch (error) {
      setState({ error });
      return false;
    } finally {
      isRunning.current = false;
    }
  }
  return { ...state, run };
}
