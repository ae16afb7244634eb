import { Router } from 'express';

/** By the path that notifications link to, the command that shows the same. */
const COMMANDS = {
  '/': 'fleets list',
  '/releases': 'releases list',
  '/agents/:id': 'agents show',
  '/fleets/:id': 'fleets show',
  '/rollouts/:id': 'rollouts show',
  '/proposals/:id': 'proposals show',
};

/** Nothing that matches needs escaping in a page or a shell. */
const PLAIN_ID = /^\w[\w.-]{0,127}$/;

/** Pages that hold no data, and so need no sign-in. */
export function landingPages(publicUrl: string): Router {
  const router = Router();
  const login = /^[\w:/.-]+$/.test(publicUrl) ? publicUrl : 'URL';
  for (const [path, command] of Object.entries(COMMANDS)) {
    router.get(path, ({ params }, response, next) => {
      const id = typeof params.id === 'string' ? params.id : undefined;
      if (id !== undefined && !PLAIN_ID.test(id)) return next();
      response.type('html').send(page(`tidegate ${command} ${id ?? ''}`.trim(), login));
    });
  }
  return router;
}

function page(command: string, url: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tidegate</title>
<h1>Tidegate</h1>
<p>This command shows how things stand, and what you can do next:</p>
<pre>${command}</pre>
<p>To sign in first, run <code>tidegate login --url ${url}</code>.</p>
</html>
`;
}
