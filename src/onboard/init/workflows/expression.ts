/** What only a run on the forge could know. It spreads through every operation that depends on it. */
export const UNKNOWN: unique symbol = Symbol("unknown");

/** Gives the value of a dotted, lowercase path such as `matrix.os`. */
export type Lookup = (path: string) => unknown;

const TOKEN = /'(?:[^']|'')*'|-?\d[\d.]*|[A-Za-z_][\w-]*(?:\.[\w*-]+|\['[^']*'\])*|[=!<>]=|&&|\|\||\S/g;
const LITERALS = new Map<string, unknown>([
  ["true", true],
  ["false", false],
  ["null", null],
]);
const LEVELS: string[][] = [["||"], ["&&"], ["==", "!="], ["<", "<=", ">", ">="]];

export function asText(value: unknown): string {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

const folded = (value: unknown): string => asText(value).toLowerCase();

function order(left: unknown, right: unknown): number {
  if (typeof left !== "string" || typeof right !== "string") return Number(left) - Number(right);
  return folded(left).localeCompare(folded(right));
}

function operate(operator: string, left: unknown, right: unknown): unknown {
  if (operator === "&&") return left === UNKNOWN ? right && UNKNOWN : left && right;
  if (operator === "||") return left === UNKNOWN && right === true ? true : left || right;
  if (left === UNKNOWN || right === UNKNOWN) return UNKNOWN;
  const sign = order(left, right);
  return { "==": sign === 0, "!=": sign !== 0, "<": sign < 0, "<=": sign <= 0, ">": sign > 0, ">=": sign >= 0 }[
    operator
  ];
}

function call(name: string, args: unknown[]): unknown {
  if (args.includes(UNKNOWN)) return UNKNOWN;
  const [first, second] = args;
  switch (name) {
    case "success":
    case "always":
      return true;
    case "failure":
    case "cancelled":
      return false;
    case "contains":
      if (Array.isArray(first)) return first.some((item) => order(item, second) === 0);
      return folded(first).includes(folded(second));
    case "startswith":
      return folded(first).startsWith(folded(second));
    case "endswith":
      return folded(first).endsWith(folded(second));
    case "format":
      return asText(first).replace(/\{(\d+)\}/g, (_, at) => asText(args[Number(at) + 1]));
    case "join":
      return [first]
        .flat()
        .map(asText)
        .join(asText(second ?? ","));
    case "fromjson":
      return JSON.parse(asText(first));
    case "tojson":
      return JSON.stringify(first);
    default:
      return UNKNOWN;
  }
}

/** Evaluates one of Actions' expressions. One that cannot be read is unknown. */
export function evaluate(source: string, lookup: Lookup): unknown {
  const tokens: string[] = source.match(TOKEN) ?? [];
  const take = (token: string): boolean => tokens[0] === token && tokens.shift() !== undefined;

  function list(): unknown[] {
    const items: unknown[] = [];
    while (!take(")")) {
      items.push(binary(0));
      take(",");
    }
    return items;
  }

  function operand(): unknown {
    const token = tokens.shift() ?? "";
    if (token === "(") return list()[0];
    if (token === "!") {
      const value = operand();
      return value === UNKNOWN ? UNKNOWN : !value;
    }
    if (/^'.*'$/s.test(token)) return token.slice(1, -1).replaceAll("''", "'");
    if (/^-?\d/.test(token)) return Number(token);
    if (!/^\w/.test(token)) throw new SyntaxError(source);
    const name = token.toLowerCase().replace(/\['([^']*)'\]/g, ".$1");
    if (take("(")) return call(name, list());
    return LITERALS.has(name) ? LITERALS.get(name) : lookup(name);
  }

  function binary(level: number): unknown {
    const operators = LEVELS[level];
    if (!operators) return operand();
    let value = binary(level + 1);
    while (operators.includes(tokens[0] ?? "")) value = operate(tokens.shift() ?? "", value, binary(level + 1));
    return value;
  }

  try {
    const value = binary(0);
    return tokens.length === 0 ? value : UNKNOWN;
  } catch {
    return UNKNOWN;
  }
}
