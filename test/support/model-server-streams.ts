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

export function responsesStream(step, id) {
  const { input, output } = step.usage;
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  return [
    { type: "response.created", response: { id: `resp_${id}` } },
    ...responseItems(step, id).map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { id: `resp_${id}`, usage } },
  ];
}
