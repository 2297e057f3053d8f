import { data, Evaluator, type Expr, Lexer, Parser } from "@actions/expressions";
import {
  type Binary,
  ContextAccess,
  type FunctionCall,
  IndexAccess,
  type Logical,
  Star,
  type Unary,
} from "@actions/expressions/ast";
import { TokenType } from "@actions/expressions/lexer";
import { truthy } from "@actions/expressions/result";

/** An expression with no value here, as the workflow wrote it. It spreads through all that depends on it. */
export class Missing extends Error {
  constructor(readonly expression: string) {
    super(expression);
  }

  get isSecret(): boolean {
    return /\bsecrets\b|\bgithub\.token\b/i.test(this.expression);
  }
}

/** A value that is one way or the other by the files that a pull request changes. A command is given `usual`. */
export class Either {
  constructor(readonly usual: string | boolean) {}

  toJSON(): string | boolean {
    return this.usual;
  }
}

/** What a condition makes of an `Either`: it holds for some pull requests. */
export class Open extends Missing {}

/** Gives the value at a path such as `["matrix", "os"]`, or a `Missing`. */
export type Lookup = (path: string[]) => unknown;

const CONTEXTS = "github gitea forgejo forge env vars job jobs steps runner secrets strategy matrix needs inputs";
const STATUS = new Map([
  ["success", true],
  ["always", true],
  ["failure", false],
  ["cancelled", false],
]);
const FUNCTIONS = [...STATUS.keys(), "hashfiles"].map((name) => ({ name, minArgs: 0, maxArgs: 255 }));
const OWN_REPOSITORY = /^github\.repository(_owner)?$/;

/** Whether text holds a placeholder for what an earlier step hands on. */
export function isHandedOn(text: string): boolean {
  return /\$\{\{ (outputs|env)\./.test(text);
}

export function asText(value: unknown): string {
  return typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "");
}

function attempt<Value>(work: () => Value): Value | Missing {
  try {
    return work();
  } catch (error) {
    return error instanceof Missing ? error : new Missing("an expression that cannot be worked out");
  }
}

function orThrow<Value>(value: Value | Missing): Value {
  if (value instanceof Missing) throw value;
  return value;
}

/** GitHub's evaluator, for contexts that are only partly known. What depends on an unknown throws its `Missing`. */
class PartialEvaluator extends Evaluator {
  constructor(
    expression: Expr,
    private readonly lookup: Lookup,
    private readonly isCondition: boolean,
  ) {
    super(expression, new data.Dictionary());
  }

  override visitContextAccess(access: ContextAccess): data.ExpressionData {
    return this.at([access.name.lexeme]);
  }

  override visitIndexAccess(access: IndexAccess): data.ExpressionData {
    const path = this.pathOf(access);
    return path ? this.at(path) : super.visitIndexAccess(access);
  }

  override visitUnary(unary: Unary): data.ExpressionData {
    this.settled(unary.expr);
    return super.visitUnary(unary);
  }

  override visitBinary(binary: Binary): data.ExpressionData {
    const unknown = [binary.left, binary.right]
      .map((side) => attempt(() => this.settled(side)))
      .filter((side) => side instanceof Missing);
    // A workflow names a repository to keep forks from running it, and this is taken to be that repository.
    if (unknown.length > 0 && unknown.every(({ expression }) => OWN_REPOSITORY.test(expression))) {
      return new data.BooleanData(binary.operator.type === TokenType.EQUAL_EQUAL);
    }
    if (unknown[0]) throw unknown[0];
    return super.visitBinary(binary);
  }

  override visitLogical({ operator, args }: Logical): data.ExpressionData {
    const decisive = operator.type === TokenType.OR;
    let unknown: Missing | undefined;
    let value: data.ExpressionData | Missing = new data.Null();
    for (const arg of args) {
      const isLast = arg === args.at(-1);
      value = attempt(() => (isLast && !this.isCondition ? this.eval(arg) : this.settled(arg)));
      if (!(value instanceof Missing)) {
        if (truthy(value) === decisive) return value;
      } else if (this.isCondition) unknown = unknown && !(unknown instanceof Open) ? unknown : value;
      // `secrets.X || 'default'` is written for where there is no such secret.
      else if (!decisive || !/^(secrets|vars)\./.test(value.expression)) throw value;
    }
    return orThrow(unknown ?? value);
  }

  override visitFunctionCall(call: FunctionCall): data.ExpressionData {
    const name = call.functionName.lexeme.toLowerCase();
    const status = STATUS.get(name);
    if (status !== undefined) return new data.BooleanData(status);
    if (name === "hashfiles") throw new Missing("hashFiles()");
    if (name !== "format") for (const arg of call.args) this.settled(arg);
    return super.visitFunctionCall(call);
  }

  /** A value that can be looked into, which a placeholder cannot. */
  private settled(expression: Expr): data.ExpressionData {
    const value = this.eval(expression);
    if (isHandedOn(value.coerceString())) throw new Missing("what an earlier step hands on");
    return value;
  }

  private pathOf(expression: Expr): string[] | undefined {
    if (expression instanceof ContextAccess) return [expression.name.lexeme];
    if (!(expression instanceof IndexAccess) || expression.index instanceof Star) return undefined;
    const parent = this.pathOf(expression.expr);
    return parent && [...parent, this.settled(expression.index).coerceString()];
  }

  private at(path: string[]): data.ExpressionData {
    return JSON.parse(
      JSON.stringify(this.lookup(path) ?? null, (_, value) => orThrow(value)),
      data.reviver,
    );
  }
}

export function parseExpression(source: string): Expr | Missing {
  const parsed = attempt(() => new Parser(new Lexer(source).lex().tokens, CONTEXTS.split(" "), FUNCTIONS).parse());
  return parsed instanceof Missing || !parsed ? new Missing(source.trim()) : parsed;
}

/** The plain value of an expression, or a `Missing`. In a condition, `unknown && false` is still false. */
export function evaluate(expression: Expr | Missing, lookup: Lookup, isCondition: boolean = false): unknown {
  return attempt(() => {
    const value = new PartialEvaluator(orThrow(expression), lookup, isCondition).evaluate();
    return JSON.parse(JSON.stringify(value, data.replacer));
  });
}
