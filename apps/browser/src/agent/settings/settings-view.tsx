import type { VNode } from "preact";
import { Card } from "../../ui/card.tsx";
import { Form } from "../form.tsx";
import { Page } from "../page.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";
import { useAdminPart } from "./admin.tsx";
import { type FormPart, useModelPart } from "./model.tsx";
import { Budget, Contacts } from "./policies.tsx";
import { Providers } from "./providers.tsx";
import { Relays } from "./relays.tsx";
import { saveSettings } from "./saving.tsx";
import { VoiceNotes, WebSearch } from "./services.tsx";
import { ThisBrowser } from "./this-browser.tsx";
import { YourSigner } from "./your-signer.tsx";

export function SettingsView(view: View): VNode {
  const model = useModelPart(view, "settings");
  const admin = useAdminPart(view, "settings");
  const card = (title: string, { fields, change, save, test }: FormPart): VNode => (
    <Card title={title}>
      <Form
        submit="Save"
        act={() => saveSettings(view.agent, { save }, change())}
        buttons={<ActionButton label="Test" act={test} />}
      >
        {fields}
      </Form>
    </Card>
  );
  return (
    <Page title="Settings" lead="They are kept on the relays, encrypted, and follow the key wherever it runs.">
      {!view.readOnly && (
        <>
          {card("Model", model)}
          <Providers {...view} />
          <WebSearch {...view} />
          <VoiceNotes {...view} />
          <Card title="Relays">
            <Relays {...view} />
          </Card>
          {card("Admin", admin)}
          <YourSigner {...view} />
          <Contacts {...view} />
          <Budget {...view} />
        </>
      )}
      <ThisBrowser {...view} />
    </Page>
  );
}
