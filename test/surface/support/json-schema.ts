import {
  againstNearest,
  broken,
  changed,
  eachKept,
  fieldBreaks,
  onceEach,
  SENT,
  tagsAgree,
  within,
} from "./breaks.ts";

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/** Each holds one schema, which by default takes anything. */
const INNER = ["items", "additionalProperties", "propertyNames"];
const STRUCTURE = ["type", "const", "properties", "patternProperties", "required", ...INNER];
const REMARKS = ["$schema", "definitions", "$defs", "title", "description", "default", "deprecated"];

/** Gives a function that compares a schema of one document with one of another. */
export function schemaComparer(oldDocument, document) {
  const compare = onceEach((old, now, way) => {
    const [before, after] = [formsOf(old, oldDocument), formsOf(now, document)];
    const lost = before.flatMap((form) => formBreaks(form, after, way));
    if (way !== SENT) return [...lost, ...newTypes(before, after)];
    return [...lost, ...(old.default === undefined ? [] : changed("the default", old.default, now.default))];
  });

  function formBreaks(form, forms, way) {
    // Nobody relies on receiving null, or on receiving just anything.
    if (way !== SENT && (form.type === "null" || form.type === undefined)) return [];
    const candidates = forms.filter((other) => mayStandFor(form, other, way));
    return againstNearest(nameOf(form), candidates, (other) => [
      ...(way === SENT ? tighterRules(form, other) : []),
      ...(other.type === undefined ? [] : partBreaks(form, other, way)),
    ]);
  }

  function partBreaks(old, now, way) {
    const [wasRequired, isRequired] = [old.required ?? [], now.required ?? []];
    const fields = new Set([...wasRequired, ...isRequired]);
    const inner = (before = true, after = true) => compare(before, after, way);
    // A reply that lists its fields has no others, and may gain some.
    const parts = INNER.filter((part) => way === SENT || old[part]);
    return [
      ...eachKept(old.properties, now.properties, (before, after) => inner(before, after)),
      ...eachKept(old.patternProperties, now.patternProperties, (before, after) => inner(before, after)),
      ...[...fields]
        .filter((name) => Object.hasOwn(now.properties ?? {}, name) || isRequired.includes(name))
        .flatMap((name) =>
          within(name, fieldBreaks(way, wasRequired.includes(name), isRequired.includes(name))),
        ),
      ...parts.flatMap((part) => within(`(${part})`, inner(old[part], now[part]))),
    ];
  }

  return compare;
}

/** The alternatives of a schema, each with at most one type and one value. A form with no type takes anything. */
function formsOf(schema, document) {
  if (typeof schema === "boolean") return schema ? [{}] : [];
  const { $ref, anyOf, oneOf, allOf, enum: values, ...rest } = schema;
  const each = (inner) => formsOf(inner, document).map((form) => ({ ...rest, ...form }));
  if ($ref) return each(resolve($ref, document));
  if (anyOf ?? oneOf) return (anyOf ?? oneOf).flatMap(each);
  if (allOf?.length === 1) return each(allOf[0]);
  if (allOf) throw new Error("An intersection of schemas cannot be compared. Merge them into one object.");
  if (values) return values.map((value) => ({ ...rest, type: typeOf(value), const: value }));
  if (Array.isArray(rest.type)) return rest.type.map((type) => ({ ...rest, type }));
  return rest.not && Object.keys(rest.not).length === 0 ? [] : [rest];
}

function resolve(pointer, document) {
  const steps = pointer.split("/").slice(1);
  return steps.reduce((node, step) => node[step], document);
}

function typeOf(value) {
  return value === null ? "null" : typeof value;
}

function tagsOf({ properties = {} }) {
  const tags = Object.entries(properties).map(([name, field]) => [
    name,
    field.enum?.length === 1 ? field.enum[0] : field.const,
  ]);
  return Object.fromEntries(tags.filter(([, value]) => value !== undefined));
}

function nameOf(form) {
  if ("const" in form) return `the value ${JSON.stringify(form.const)}`;
  const tags = tagsOf(form);
  if (Object.keys(tags).length > 0) return `the member ${JSON.stringify(tags)}`;
  return form.type ? `the type ${form.type}` : "its other values";
}

function isWithinType(inner, outer) {
  return outer === undefined || outer === inner || (inner === "integer" && outer === "number");
}

function mayStandFor(old, now, way) {
  if ("const" in now && now.const !== old.const) return false;
  const fits = way === SENT ? isWithinType(old.type, now.type) : isWithinType(now.type, old.type);
  return fits && tagsAgree(tagsOf(old), tagsOf(now));
}

/** A reply may gain values and members of the types that it had, but no other type. */
function newTypes(before, after) {
  const strangers = after.filter((now) => !before.some((old) => isWithinType(now.type, old.type)));
  return strangers.flatMap(({ type = "anything" }) => broken(`may now be ${type}`));
}

/** A rule that is not a bound, such as a pattern, cannot be judged, so any change to it counts. */
function tighterRules(old, now) {
  return Object.entries(now).flatMap(([rule, value]) => {
    if (STRUCTURE.includes(rule) || REMARKS.includes(rule)) return [];
    if (LOWER_BOUNDS.includes(rule) && value <= old[rule]) return [];
    if (UPPER_BOUNDS.includes(rule) && value >= old[rule]) return [];
    return changed(rule, old[rule], value);
  });
}

/** For a file or a setting, which users only write. */
export function writtenBreaks(old, now) {
  return schemaComparer(old, now)(old, now, SENT);
}
