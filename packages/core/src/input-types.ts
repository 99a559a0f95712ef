/** One complaint of a Standard Schema. */
export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type Validation<Value> =
  { readonly value: Value; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** What we use of https://standardschema.dev, which zod, Valibot, ArkType and others implement. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => Validation<unknown> | Promise<Validation<unknown>>;
    readonly types?: { readonly output: Output } | undefined;
    /** Standard JSON Schema, which not every library has. */
    readonly jsonSchema?: { input(options: { target: "draft-2020-12" }): Record<string, unknown> };
  };
}

/** A JSON Schema as plain data. The second member admits interfaces, such as `JSONSchema7`. */
export type JsonSchema = ({ readonly [keyword: string]: unknown } | { readonly type?: unknown }) & {
  readonly "~standard"?: undefined;
};

/** The arguments that a JSON Schema describes. The test is for an untyped one, as `JSON.parse` gives. */
export type ArgumentsOf<Schema> = 0 extends 1 & Schema ? Record<string, unknown> : FromJsonSchema<Schema>;

/** The type that a JSON Schema literal describes. What it cannot follow, such as a `$ref`, is `unknown`. */
type FromJsonSchema<Schema> = Schema extends { const: infer Value }
  ? Value
  : Schema extends { enum: readonly (infer Value)[] }
    ? Value
    : Schema extends { type: infer Name }
      ? OfType<Name extends readonly (infer Each)[] ? Each : Name, Schema>
      : Schema extends { anyOf: readonly (infer Branch)[] } | { oneOf: readonly (infer Branch)[] }
        ? FromJsonSchema<Branch>
        : unknown;

interface Primitives {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type OfType<Name, Schema> = Name extends keyof Primitives
  ? Primitives[Name]
  : Name extends "array"
    ? (Schema extends { items: infer Item; prefixItems?: undefined } ? FromJsonSchema<Item> : unknown)[]
    : Name extends "object"
      ? Schema extends { properties: infer Properties }
        ? ObjectOf<Properties, RequiredIn<Schema>>
        : Record<string, unknown>
      : unknown;

/** A list that has widened to `string[]` does not say which are required. */
type RequiredIn<Schema> = Schema extends { required: readonly (infer Name)[] }
  ? string extends Name
    ? never
    : Name
  : never;

type ObjectOf<Properties, Required> = Flat<
  { -readonly [Key in keyof Properties & Required]: FromJsonSchema<Properties[Key]> } & {
    -readonly [Key in Exclude<keyof Properties, Required>]?: FromJsonSchema<Properties[Key]>;
  }
>;

type Flat<Type> = { [Key in keyof Type]: Type[Key] } & {};
