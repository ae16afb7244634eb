import { EntitySchema, type EntitySchemaColumnOptions, type EntitySchemaOptions } from 'typeorm';

type Column = EntitySchemaColumnOptions;

export const text: Column = { type: 'text' };
export const uuid: Column = { type: 'uuid' };
export const flag: Column = { type: 'boolean' };
export const integer: Column = { type: 'integer' };
export const bigint: Column = { type: 'bigint' };
export const time: Column = { type: 'timestamptz' };
export const json: Column = { type: 'jsonb' };

export const key = (column: Column): Column => ({ ...column, primary: true });
export const optional = (column: Column): Column => ({ ...column, nullable: true });
export const listOf = (column: Column): Column => ({ ...column, array: true });

type ForeignKey = NonNullable<EntitySchemaOptions<object>['foreignKeys']>[number];

/** A row that goes when the row that it refers to does. */
export function partOf(name: string, column: string, target: string, by: string): ForeignKey {
  return { name, target, columnNames: [column], referencedColumnNames: [by], onDelete: 'CASCADE' };
}

/** An entity whose properties are camelCase and whose columns are snake_case. */
export function table<Row extends object>(
  name: string,
  columns: Record<keyof Row & string, Column>,
  options: Pick<EntitySchemaOptions<Row>, 'indices' | 'foreignKeys'> = {},
): EntitySchema<Row> {
  const named = Object.entries<Column>(columns).map(([property, column]) => [
    property,
    { ...column, name: columnName(property) },
  ]);
  return new EntitySchema<Row>({
    name,
    tableName: name,
    columns: Object.fromEntries(named) as EntitySchemaOptions<Row>['columns'],
    ...options,
  });
}

export function columnName(property: string): string {
  return property.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
