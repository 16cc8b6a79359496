// GitHub's published descriptions of its REST and GraphQL APIs, to which the stand-in is held.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { schema as published } from "@octokit/graphql-schema";
import Ajv from "ajv";
import { buildClientSchema } from "graphql";
import { installed } from "../harness/installs.ts";

const readJson = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

/** Any request can meet these, so few operations list them. */
const GENERAL_FAILURES = [401, 403, 404, 422, 429, 500, 502, 503];
const BASIC_ERROR = { $ref: "#/components/schemas/basic-error" };

export const graphqlSchema = () => buildClientSchema(published.json);

/** Each method throws on anything that the description does not allow. */
export class RestDescription {
  readonly #document = readJson(installed("@octokit/openapi"), "@octokit/openapi/generated/api.github.com.json");
  readonly #ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
  readonly #validators = new Map();

  /** The operation's id, and the parameters of its path and its query. */
  readRequest(method: string, url: URL, body: unknown) {
    const found = Object.entries(this.#document.paths).flatMap(([template, operations]) => {
      const operation = operations[method.toLowerCase()];
      const pattern = template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
      const match = operation && url.pathname.match(new RegExp(`^${pattern}$`));
      return match ? [{ operation, inPath: Object.entries(match.groups ?? {}) }] : [];
    });
    // `/issues/comments` is no `/issues/{number}`.
    const [{ operation, inPath } = {}] = found.sort((one, other) => one.inPath.length - other.inPath.length);
    if (!operation) throw new Error("There is no such operation.");
    const declared = (operation.parameters ?? []).map((parameter) => this.#resolved(parameter));
    const given = [...inPath.map(([name, text]) => [name, decodeURIComponent(text)]), ...url.searchParams];
    const parameters = given.map(([name, text]) => {
      const { schema } = declared.find((parameter) => parameter.name === name) ?? {};
      if (!schema) throw new Error(`There is no parameter ${name}.`);
      return [name, this.#checked(schema, schema.type === "integer" ? Number(text) : text)];
    });
    const bodySchema = operation.requestBody?.content["application/json"].schema;
    if (bodySchema) this.#checked(bodySchema, body);
    else if (body !== undefined) throw new Error("It takes no body.");
    return { operation, parameters: Object.fromEntries(parameters) };
  }

  hasLinkHeader(operation): boolean {
    return Boolean(operation.responses[200]?.headers?.Link);
  }

  /** The body, with every field that is required and was left out. */
  completeResponse(operation, status: number, body: unknown) {
    const response = this.#resolved(operation.responses[status]);
    if (!response && !GENERAL_FAILURES.includes(status)) throw new Error(`It never answers ${status}.`);
    const schema = response ? response.content?.["application/json"].schema : BASIC_ERROR;
    return schema && this.#checked(schema, this.#completed(schema, body));
  }

  #resolved(node) {
    return node?.$ref
      ? node.$ref
          .split("/")
          .slice(1)
          .reduce((parent, key) => parent[key], this.#document)
      : node;
  }

  #completed(node, value) {
    const schema = this.#resolved(node);
    const [choice] = schema.oneOf ?? schema.anyOf ?? schema.allOf ?? [];
    if (value === null || (value === undefined && schema.nullable)) return null;
    if (choice) return this.#completed(choice, value);
    if (schema.type === "array") return (value ?? []).map((item) => this.#completed(schema.items, item));
    if (schema.type !== "object") return value ?? schema.enum?.[0] ?? { string: "", boolean: false }[schema.type] ?? 0;
    const given = Object.keys(value ?? {}).filter((key) => value[key] !== undefined);
    const keys = [...given, ...(schema.required ?? [])];
    return Object.fromEntries(keys.map((key) => [key, this.#completed(schema.properties?.[key] ?? {}, value?.[key])]));
  }

  #checked(schema, value) {
    if (!this.#validators.has(schema)) this.#validators.set(schema, this.#ajv.compile(this.#closed(schema)));
    const validate = this.#validators.get(schema);
    if (!validate(value)) throw new Error(JSON.stringify(validate.errors));
    return value;
  }

  /** As plain JSON Schema that forbids unknown fields, so that neither side can make one up. */
  #closed(node) {
    const { nullable, discriminator, properties, items, ...schema } = this.#resolved(node);
    for (const key of ["oneOf", "anyOf", "allOf"]) schema[key] &&= schema[key].map((choice) => this.#closed(choice));
    if (items) schema.items = this.#closed(items);
    if (properties) {
      schema.properties = Object.fromEntries(
        Object.entries(properties).map(([key, field]) => [key, this.#closed(field)]),
      );
      schema.additionalProperties ??= false;
    }
    return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
  }
}
