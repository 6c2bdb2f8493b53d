// An independent OAuth issuer (oidc-provider), beside the two API routes that signing in needs.
// It prints its address, and then a line for each grant that it honours.
import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer();
await new Promise((ready) => server.listen(0, "127.0.0.1", ready));
const url = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(url, {
  clients: [
    {
      client_id: "beakr-cli",
      application_type: "native",
      token_endpoint_auth_method: "none",
      redirect_uris: ["http://127.0.0.1/callback"],
      grant_types: ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"],
    },
  ],
  features: { deviceFlow: { enabled: true }, revocation: { enabled: true } },
  issueRefreshToken: () => true,
  rotateRefreshToken: true,
});
provider.on("grant.success", (context) => console.log(context.oidc.params.grant_type));
const issuer = provider.callback();

server.on("request", async (request, response) => {
  const reply = (status, body) => response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  if (request.url === "/v1/auth/config") {
    reply(200, { issuer_url: url, client_id: "beakr-cli", scopes: ["openid"] });
  } else if (request.url === "/v1/me") {
    const token = await provider.AccessToken.find(request.headers.authorization?.replace("Bearer ", ""));
    reply(token ? 200 : 401, token ? { user: { primary_email: token.accountId } } : { detail: "Unknown token" });
  } else {
    issuer(request, response);
  }
});
console.log(url);
