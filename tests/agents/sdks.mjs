// Counts shelves with each TypeScript SDK, streaming every other call: `node sdks.mjs FORMAT TASK`.
// The SDKs find the proxy through the environment, and name no session.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

const [sdk, task] = process.argv.slice(2);
const name = "count";
const parameters = { type: "object", properties: { shelf: { type: "integer" } } };
const count = ({ shelf }) =>
  Array.from({ length: 40 }, (_, n) => `shelf ${shelf} bin ${n} holds ${shelf * n} bolts`).join("\n");

// Each takes one step, and returns the model's text if it called no tool.
const steps = {
  async "openai-chat"(messages, streamed) {
    const api = new OpenAI().chat.completions;
    const tools = [{ type: "function", function: { name, parameters } }];
    const call = { model: "gpt-4.1", messages, tools };
    const reply = await (streamed ? api.stream(call).finalChatCompletion() : api.create(call));
    const { message } = reply.choices[0];
    const [used] = message.tool_calls ?? [];
    if (!used) return message.content;
    const content = count(JSON.parse(used.function.arguments));
    messages.push(message, { role: "tool", tool_call_id: used.id, content });
  },
  async "openai-responses"(input, streamed) {
    const api = new OpenAI().responses;
    const call = { model: "gpt-5", input, tools: [{ type: "function", name, parameters }] };
    const reply = await (streamed ? api.stream(call).finalResponse() : api.create(call));
    const used = reply.output.find((item) => item.type === "function_call");
    if (!used) return reply.output.at(-1).content[0].text;
    const output = count(JSON.parse(used.arguments));
    input.push(...reply.output, { type: "function_call_output", call_id: used.call_id, output });
  },
  async anthropic(messages, streamed) {
    const api = new Anthropic().messages;
    const tools = [{ name, input_schema: parameters }];
    const call = { model: "claude-opus-5-6", max_tokens: 1000, messages, tools };
    const { content } = await (streamed ? api.stream(call).finalMessage() : api.create(call));
    const used = content.find((block) => block.type === "tool_use");
    if (!used) return content.at(-1).text;
    const result = { type: "tool_result", tool_use_id: used.id, content: count(used.input) };
    messages.push({ role: "assistant", content }, { role: "user", content: [result] });
  },
  async gemini(contents, streamed) {
    const api = new GoogleGenAI({}).models;
    const tools = [{ functionDeclarations: [{ name, parametersJsonSchema: parameters }] }];
    const call = { model: "gemini-3-pro", contents, config: { tools } };
    const chunks = streamed ? await api.generateContentStream(call) : [api.generateContent(call)];
    const parts = [];
    for await (const chunk of chunks) parts.push(...chunk.candidates[0].content.parts);
    const used = parts.find((part) => part.functionCall);
    if (!used) return parts.map((part) => part.text).join("");
    const functionResponse = { name, response: { output: count(used.functionCall.args) } };
    contents.push({ role: "model", parts }, { role: "user", parts: [{ functionResponse }] });
  },
};

const history = [{ role: "user", ...(sdk === "gemini" ? { parts: [{ text: task }] } : { content: task }) }];
let answer;
for (let n = 0; answer === undefined; n++) answer = await steps[sdk](history, n % 2 === 1);
console.log(answer);
