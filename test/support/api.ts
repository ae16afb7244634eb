/** `get`, `post` and the others return the body and throw on a refusal; `call` returns it all. */
export function apiClient(origin, token) {
  async function call(method, path, body, headers = {}) {
    const response = await fetch(`${origin}/api/v1${path}`, {
      method,
      headers: { ...(token && { Authorization: `Bearer ${token}` }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  }

  const succeeding = (method) => async (path, body, headers) => {
    const answer = await call(method, path, body, headers);
    if (answer.status < 300) return answer.body;
    throw new Error(`${method} ${path} gave ${answer.status}: ${JSON.stringify(answer.body)}`);
  };

  return {
    origin,
    token,
    call,
    get: succeeding('GET'),
    post: succeeding('POST'),
    put: succeeding('PUT'),
    patch: succeeding('PATCH'),
    delete: succeeding('DELETE'),
  };
}
