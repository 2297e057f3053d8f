// One scripted step as the events of each API.

function messageBlock(step, id) {
  if (step.text !== undefined) {
    return [
      { type: "text", text: "" },
      { type: "text_delta", text: [step.text].flat().join("\n") },
    ];
  }
  const [name, input] = step.run
    ? ["Bash", { command: step.run }]
    : [step.tool ?? "StructuredOutput", step.input ?? step.answer];
  return [
    { type: "tool_use", id: `toolu_${id}`, name, input: {} },
    { type: "input_json_delta", partial_json: JSON.stringify(input) },
  ];
}

export function messagesStream(step, id, model) {
  const [block, delta] = messageBlock(step, id);
  const usage = { input_tokens: step.usage.input, output_tokens: 1 };
  return [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: block.type === "text" ? "end_turn" : "tool_use" },
      usage: { output_tokens: step.usage.output },
    },
    { type: "message_stop" },
  ];
}

function responseItems(step, id) {
  if (step.run || step.tool) {
    const [name, input] = step.run ? ["exec_command", { cmd: step.run }] : [step.tool, step.input];
    return [
      {
        type: "function_call",
        call_id: `call_${id}`,
        name,
        namespace: step.namespace,
        arguments: JSON.stringify(input),
      },
    ];
  }
  return [step.text ?? JSON.stringify(step.answer)].flat().map((text, index) => ({
    type: "message",
    id: `msg_${id}_${index}`,
    role: "assistant",
    content: [{ type: "output_text", text }],
  }));
}

function itemEvents(item, output_index) {
  const delta = item.content?.[0].text;
  const start = item.content ? { ...item, content: [] } : item;
  const text = { type: "response.output_text.delta", item_id: item.id, output_index, content_index: 0, delta };
  return [
    { type: "response.output_item.added", output_index, item: start },
    ...(item.content ? [text] : []),
    { type: "response.output_item.done", output_index, item },
  ];
}

export function responsesStream(step, id) {
  const { input, output } = step.usage;
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  const items = responseItems(step, id);
  return [
    { type: "response.created", response: { id: `resp_${id}` } },
    ...items.flatMap(itemEvents),
    { type: "response.completed", response: { id: `resp_${id}`, status: "completed", output: items, usage } },
  ];
}

export function geminiStream(step) {
  const { input, output } = step.usage;
  const part = step.tool
    ? { functionCall: { name: step.tool, args: step.input } }
    : { text: [step.text].flat().join("\n") };
  return [
    {
      candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output },
    },
  ];
}
