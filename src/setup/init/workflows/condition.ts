import type { Expr } from "@actions/expressions";
import { Binary, FunctionCall, Grouping, Logical, Unary } from "@actions/expressions/ast";
import { quoted } from "../../../scripts/shell/commands.ts";
import { evaluate, isHandedOn, type Lookup, Missing, Open, parseExpression } from "./expression.ts";
import { EXPRESSION, lookupIn, type Scope } from "./scope.ts";

/** A condition that only a run can decide. */
export interface Guard {
  /** A bash command that succeeds when the step is to be skipped. */
  skipIf: string;
  env: Record<string, string>;
}

const PATTERNS = new Map([
  ["contains", ["*", "*"]],
  ["startswith", ["", "*"]],
  ["endswith", ["*", ""]],
]);

/** Writes a condition for bash's `[[ ]]`. What a step handed on reaches it in variables, so that it stays text. */
class TestWriter {
  readonly env: Record<string, string> = {};

  constructor(private readonly lookup: Lookup) {}

  /** `wanted` is the answer that lets the step run. */
  test(node: Expr, wanted: boolean = true): string | undefined {
    const value = evaluate(node, this.lookup, true);
    if (value instanceof Open) return `-n ${wanted ? "yes" : "''"}`;
    if (!(value instanceof Missing)) return `-n ${this.word(node) ?? (value ? "yes" : "''")}`;
    if (node instanceof Grouping) return this.test(node.group, wanted);
    if (node instanceof Unary) return this.joined("! ( ", [this.test(node.expr, !wanted)], "", " )");
    if (node instanceof Logical) {
      return this.joined(
        "( ",
        node.args.map((arg) => this.test(arg, wanted)),
        ` ${node.operator.lexeme} `,
        " )",
      );
    }
    if (node instanceof Binary && /^[=!]=$/.test(node.operator.lexeme)) {
      return this.joined("", [this.word(node.left), this.word(node.right)], ` ${node.operator.lexeme} `, "");
    }
    if (!(node instanceof FunctionCall)) return undefined;
    const [before, after] = PATTERNS.get(node.functionName.lexeme.toLowerCase()) ?? [];
    return after === undefined
      ? undefined
      : this.joined(
          "",
          node.args.map((arg) => this.word(arg)),
          ` == ${before}`,
          after,
        );
  }

  private joined(start: string, parts: (string | undefined)[], between: string, end: string): string | undefined {
    return parts.includes(undefined) ? undefined : start + parts.join(between) + end;
  }

  private word(node: Expr): string | undefined {
    const value = evaluate(node, this.lookup);
    if (typeof value !== "string") return undefined;
    if (!isHandedOn(value)) return /^\w+$/.test(value) ? value : `'${quoted(value).replace(/^'|'$/g, "")}'`;
    const name = `IF_${value.replace(/\W+/g, " ").trim().replaceAll(" ", "_").toUpperCase()}`;
    this.env[name] = value;
    return `"$${name}"`;
  }
}

function answerTo(condition: string | undefined, scope: Scope): boolean | Guard | Missing {
  const expression = parseExpression(condition?.replace(EXPRESSION, "($1)").trim() || "true");
  if (expression instanceof Missing) return expression;
  const lookup = lookupIn(scope, true);
  const value = evaluate(expression, lookup, true);
  if (!(value instanceof Missing) && !(typeof value === "string" && isHandedOn(value))) return Boolean(value);
  if (value instanceof Open) return value;
  const writer = new TestWriter(lookup);
  const test = writer.test(expression);
  // Actions ignores case when it compares text.
  if (test) return { skipIf: `(shopt -s nocasematch; ! [[ ${test} ]])`, env: writer.env };
  return value instanceof Missing ? value : new Missing("what an earlier step hands on");
}

/** Whether an `if` can hold on an ordinary pull request, how a run can tell, or what it lacks. */
export function decideCondition(condition: string | undefined, scope: Scope): boolean | Guard | Missing {
  const answer = answerTo(condition, scope);
  return answer instanceof Open || answer;
}

export function mayFail(item: { "continue-on-error"?: string }, scope: Scope): boolean {
  return answerTo(item["continue-on-error"] ?? "false", scope) === true;
}
