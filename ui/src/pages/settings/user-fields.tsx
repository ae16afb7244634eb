import type { ReactNode } from 'react';
import type { Role } from '#api';
import { SelectField, TextField, type Option } from '../../kit/fields';

const ROLES: Option<Role>[] = [
  ['viewer', 'Viewer: reads, without secrets'],
  ['operator', 'Operator: also changes what agents run'],
  ['admin', 'Admin: also manages fleets, tokens and users'],
];

interface Field<Value> {
  value: Value;
  onChange: (value: Value) => void;
}

export function RoleField(field: Field<Role>): ReactNode {
  return <SelectField label="Role" options={ROLES} {...field} />;
}

export function PasswordField(
  field: Field<string> & { hint: string; required?: boolean },
): ReactNode {
  return (
    <TextField
      label="Password"
      type="password"
      autoComplete="new-password"
      minLength={8}
      {...field}
    />
  );
}
