// Asks the type checker about two sets of declarations. Assigning one to the other would not do: that lets an
// optional field vanish and a method's parameter narrow, and it refuses a new kind of event.
import { API, ModuleKind, ScriptTarget, SymbolFlags, TypeFlags } from "typescript/sync";
import {
  againstNearest,
  broken,
  eachKept,
  fewest,
  fieldBreaks,
  GONE,
  onceEach,
  RECEIVED,
  SENT,
  tagsAgree,
  within,
} from "./breaks.ts";

const OPTIONS = { strict: true, target: ScriptTarget.ES2022, module: ModuleKind.Node16, types: [] };
const UNTOLD = TypeFlags.Any | TypeFlags.Unknown | TypeFlags.Void;
const NOTHING = TypeFlags.Undefined | TypeFlags.Null;

/** The breaks between each pair of entry files: an old one and the present one. */
export function sdkBreaks(pairs) {
  const api = new API();
  try {
    const program = api.createProgram(pairs.flat(), OPTIONS);
    // A type that cannot be resolved would pass for `any`.
    const files = program.getSourceFileNames().filter((file) => !/\/lib\.[^/]*d\.ts$/.test(file));
    const errors = program.getSemanticDiagnostics(files);
    if (errors.length > 0) throw new Error(`The declarations have errors: ${JSON.stringify(errors)}`);
    const { checker } = program.getProject();
    return pairs.map(([old, now]) => moduleBreaks(checker, old, now));
  } finally {
    api.close();
  }
}

function moduleBreaks(checker, ...files) {
  const compare = typeComparer(checker);
  const modules = files.map((file) => checker.getSymbolOfSourceFile(file));
  const [oldValues, values] = modules.map((module) => checker.getTypeOfSymbol(module));
  const [oldTypes, types] = modules.map((module) => {
    const named = checker.getExportsOfModule(module).map((symbol) => {
      const target = symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      return [symbol.name, checker.getDeclaredTypeOfSymbol(target)];
    });
    return Object.fromEntries(named);
  });
  return [
    ...compare(oldValues, values, RECEIVED),
    // A name alone has no direction. Each method that uses the type gives it one, and was compared above.
    ...eachKept(oldTypes, types, (old, now) => fewest([RECEIVED, SENT].map((way) => compare(old, now, way)))),
  ];
}

function typeComparer(checker) {
  const fits = (source, target) => checker.isTypeAssignableTo(source, target);
  const textOf = (type) => checker.typeToString(type);
  const fields = new Map();

  const compare = onceEach((old, now, way) => {
    if (old === now || (way === SENT ? now : old).flags & UNTOLD) return [];
    const [before, after] = [membersOf(old), membersOf(now)];
    const lost = before.flatMap((member) => {
      if (hasParts(member)) return shapeBreaks(member, after.filter(hasParts), way);
      const isKept = fits(member, now) || (way === RECEIVED && member.flags & NOTHING);
      return isKept ? [] : broken(`has lost ${textOf(member)}`);
    });
    if (way === SENT) return lost;
    const strangers = after.filter((member) => !fits(member, old) && !before.some(isSameKindAs(member)));
    return [...lost, ...strangers.flatMap((member) => broken(`may now be ${textOf(member)}`))];
  });

  function shapeBreaks(old, shapes, way) {
    if (shapes.includes(old)) return [];
    const candidates =
      shapes.length > 1 ? shapes.filter((now) => tagsAgree(tagsOf(old), tagsOf(now))) : shapes;
    const name = candidates.length === 0 && `the member ${JSON.stringify(tagsOf(old))}`;
    return againstNearest(name, candidates, (now) => partBreaks(old, now, way));
  }

  function partBreaks(old, now, way) {
    // A list, a promise or a stream passes its direction on to what it holds.
    if (old.isTypeReference() && now.isTypeReference() && old.getTarget() === now.getTarget()) {
      const held = checker.getTypeArguments(now);
      return checker.getTypeArguments(old).flatMap((type, index) => compare(type, held[index], way));
    }
    const [before, after] = [fieldsOf(old), fieldsOf(now)];
    const added = Object.entries(after).filter(([name]) => !Object.hasOwn(before, name));
    const [oldValue, value] = [old.getStringIndexType(), now.getStringIndexType()];
    const hadValues = oldValue && !(oldValue.flags & TypeFlags.Never);
    return [
      ...eachKept(before, after, (was, is) => [
        ...fieldBreaks(way, was.isRequired, is.isRequired),
        ...compare(was.type, is.type, way),
      ]),
      ...added.flatMap(([name, { isRequired }]) => within(name, fieldBreaks(way, false, isRequired))),
      ...(hadValues ? within("(any key)", value ? compare(oldValue, value, way) : GONE) : []),
      ...callBreaks(old.getCallSignatures(), now.getCallSignatures(), way),
      ...callBreaks(old.getConstructSignatures(), now.getConstructSignatures(), way),
    ];
  }

  /** Users send the arguments of a method that they receive, and receive those of a callback that they send. */
  function callBreaks(oldSignatures, signatures, way) {
    const inward = way === SENT ? RECEIVED : SENT;
    return oldSignatures.flatMap((old) =>
      againstNearest("its signature", signatures, (now) => {
        const [before, after] = [old.getParameters(), now.getParameters()];
        const typeAt = (signature, index) => checker.getParameterType(signature, index);
        const kept = before.flatMap(({ name }, index) =>
          within(`(${name})`, after[index] ? compare(typeAt(old, index), typeAt(now, index), inward) : GONE),
        );
        const added = after.flatMap(({ name }, index) => {
          const isRequired = index >= before.length && !fits(checker.getUndefinedType(), typeAt(now, index));
          return within(`(${name})`, fieldBreaks(inward, false, isRequired));
        });
        return [
          ...kept,
          ...added,
          ...within("(result)", compare(old.getReturnType(), now.getReturnType(), way)),
        ];
      }),
    );
  }

  function fieldsOf(type) {
    if (!fields.has(type)) {
      const symbols = type.getProperties().filter(({ name }) => !name.includes("#private"));
      const types = checker.getTypeOfSymbol(symbols);
      const entries = symbols.map(({ name, flags }, index) => [
        name,
        { type: types[index], isRequired: !(flags & SymbolFlags.Optional) },
      ]);
      fields.set(type, Object.fromEntries(entries));
    }
    return fields.get(type);
  }

  function tagsOf(shape) {
    const tags = Object.entries(fieldsOf(shape)).filter(([, { type }]) => type.isLiteralType());
    return Object.fromEntries(tags.map(([name, { type }]) => [name, type.value]));
  }

  return compare;
}

/** A type parameter, such as that of a promise's `then`, stands for a type of the user's own. */
function membersOf(type) {
  const members = type.isUnionType() ? type.getTypes() : [type];
  return members.filter((member) => !member.isTypeParameter());
}

function hasParts(type) {
  return type.isObjectType() || type.isIntersectionType();
}

/** What is received may gain values and members of the kinds that it had. */
function isSameKindAs(type) {
  const kinds = [TypeFlags.StringLike, TypeFlags.NumberLike, TypeFlags.BooleanLike];
  return (other) =>
    hasParts(type) ? hasParts(other) : kinds.some((kind) => type.flags & kind && other.flags & kind);
}
