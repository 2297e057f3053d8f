import { FeatureFlags } from "@actions/expressions";
import {
  isBasicExpression,
  isBoolean,
  isMapping,
  isNumber,
  isSequence,
  isString,
  NoOperationTraceWriter,
} from "@actions/workflow-parser";
import { ACTION_ROOT } from "@actions/workflow-parser/actions/action-constants";
import { getActionSchema } from "@actions/workflow-parser/actions/action-schema";
import { TemplateContext, TemplateValidationErrors } from "@actions/workflow-parser/templates/template-context";
import { readTemplate } from "@actions/workflow-parser/templates/template-reader";
import { type LiteralToken, StringToken, type TemplateToken } from "@actions/workflow-parser/templates/tokens/index";
import { WORKFLOW_ROOT } from "@actions/workflow-parser/workflows/workflow-constants";
import { getWorkflowSchema } from "@actions/workflow-parser/workflows/workflow-schema";
import { YamlObjectReader } from "@actions/workflow-parser/workflows/yaml-object-reader";
import { placeholder } from "../../../scripts/shell-task.ts";

export interface Document {
  /** Plain data, with expressions as they were written. There is none when the text is not YAML. */
  data?: unknown;
  /** What GitHub's schema objects to. The parser skips such a key and reads on. */
  complaints: string[];
}

/**
 * The parser serves an editor, so it takes a block that holds an expression from the file's raw lines, indented and not
 * folded. Without those lines it takes the block's value, as a runner does.
 */
class ValueReader extends YamlObjectReader {
  override allowLiteral(): LiteralToken | undefined {
    const token = super.allowLiteral();
    return token && isString(token) ? new StringToken(token.file, token.range, token.value, undefined) : token;
  }
}

function plain(token: TemplateToken): unknown {
  if (isMapping(token)) return Object.fromEntries([...token].map(({ key, value }) => [plain(key), plain(value)]));
  if (isSequence(token)) return [...token].map(plain);
  if (isBasicExpression(token)) return token.originalExpressions ? token.source : placeholder(token.expression);
  return isString(token) || isNumber(token) || isBoolean(token) ? token.value : null;
}

export function parseDocument(kind: "workflow" | "action", text: string): Document {
  const reader = new ValueReader(undefined, text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n"));
  if (reader.errors.length > 0)
    return { complaints: reader.errors.map(({ message }) => message.split(":\n")[0] ?? "") };
  const [schema, root] = kind === "workflow" ? [getWorkflowSchema(), WORKFLOW_ROOT] : [getActionSchema(), ACTION_ROOT];
  const context = new TemplateContext(new TemplateValidationErrors(), schema, new NoOperationTraceWriter());
  context.state.featureFlags = new FeatureFlags({ all: true });
  const token = readTemplate(context, root, reader, undefined);
  const complaints = context.errors
    .getErrors()
    .map(({ rawMessage, range }) => (range ? `line ${range.start.line}: ${rawMessage}` : rawMessage));
  return { data: token && plain(token), complaints };
}
