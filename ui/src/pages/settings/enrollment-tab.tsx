export function EnrollmentTab(): null {
  return null;
}
