interface Flags {
  withValue: string[];
  switches: string[];
}

/** Those of the agent's arguments that its validator takes too. It would reject the others. */
export function pickFlags(args: string[], { withValue, switches }: Flags): string[] {
  return args.filter((arg, index) => {
    const [name = ''] = arg.split('=', 1);
    const isValue = withValue.includes(args[index - 1] ?? '');
    return isValue || withValue.includes(name) || switches.includes(name);
  });
}
