/** The nodes of one cycle in a directed graph. It does not recurse, since chains can be long. */
export function findCycle<Node>(edges: Map<Node, Node[]>): Node[] | undefined {
  const finished = new Set<Node>();
  const onPath = new Set<Node>();
  const path: { node: Node; pending: Node[] }[] = [];
  const enter = (node: Node): void => {
    onPath.add(node);
    path.push({ node, pending: edges.get(node)?.toReversed() ?? [] });
  };

  for (const origin of edges.keys()) {
    if (!finished.has(origin)) enter(origin);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const next = top.pending.pop();
      if (next === undefined) {
        path.pop();
        onPath.delete(top.node);
        finished.add(top.node);
      } else if (onPath.has(next)) {
        const nodes = path.map(({ node }) => node);
        return nodes.slice(nodes.indexOf(next));
      } else if (!finished.has(next)) {
        enter(next);
      }
    }
  }
  return undefined;
}
