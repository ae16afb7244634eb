export interface Revision {
  /** The commit, or for files that no commit holds, a digest of them. */
  id: string;
  commit: { author: string; subject: string; time: string } | null;
}

const UNCOMMITTED = 'files-';

export function uncommitted(digest: string): Revision {
  return { id: UNCOMMITTED + digest.slice(0, 12), commit: null };
}

export function shortRevision(id: string): string {
  return id.startsWith(UNCOMMITTED) ? id : id.slice(0, 12);
}

/** The reason of all that it changes. */
export function describeRevision({ id, commit }: Revision): string {
  return commit ? `Git commit ${id}` : `Git folder, as ${id}`;
}
