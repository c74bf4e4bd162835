// The parts of Copilot CLI's extension interface that are used here. Copilot supplies the module.
declare module "@github/copilot-sdk/extension" {
  export type SessionEvent = {
    id: string;
    type: string;
    /** Set on a subagent's events. */
    agentId?: string;
    data: {
      messageId?: string;
      originatingMessageId?: string;
      requestId?: string;
      delivery?: "idle" | "steering" | "queued";
      infoType?: string;
      errorType?: string;
      aborted?: boolean;
      statusCode?: number;
      content?: string;
      toolRequests?: { name: string }[];
      currentTokens?: number;
    };
  };

  export type Model = { modelId?: string; providerId?: string; reasoningEffort?: string };

  export type Session = {
    sessionId: string;
    /** The folder that holds its transcript. */
    workspacePath?: string;
    capabilities: { ui?: { canvases?: boolean } };
    on(handler: (event: SessionEvent) => void): void;
    /** Returns the id of the message. */
    send(message: { prompt: string; mode?: "immediate"; source?: "system" }): Promise<string>;
    log(markdown: string, options: { ephemeral: boolean }): Promise<void>;
    rpc: {
      agent: { getCurrent(): Promise<{ agent: { id: string } | null }> };
      history: { compact(request: { customInstructions?: string }): Promise<{ success: boolean }> };
      metadata: {
        snapshot(): Promise<{ workingDirectory: string; currentMode: string }>;
        isProcessing(): Promise<{ processing: boolean }>;
      };
      model: { getCurrent(): Promise<Model>; switchTo(model: Model): Promise<unknown> };
      permissions: { getMode(): Promise<{ mode: string }> };
      ui: {
        handlePendingAutoModeSwitch(answer: {
          requestId: string;
          response: "no";
        }): Promise<unknown>;
      };
    };
  };

  export function joinSession(config: {
    commands: { name: string; description: string; handler(call: { args: string }): unknown }[];
  }): Promise<Session>;
}
