export const Acknowledge = (): null => null;
export const describeCounts = (): string => '';
