package com.example.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.example.orders.OrderController.NewOrder;
import com.example.orders.OrderController.OrderView;
import java.math.BigDecimal;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Import;
import org.springframework.http.MediaType;
import org.springframework.test.web.servlet.client.RestTestClient;

/** The application as it is deployed: a real web server, and workers that run by themselves. */
@SpringBootTest(
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {
            "server.address=127.0.0.1",
            "orders.passwords.shop=shop-test",
            "orders.passwords.operator=operator-test",
            "orders.passwords.warehouse=warehouse-test-secret"
        })
@Import(TestDatabase.class)
class HttpTest {

    @LocalServerPort
    int port;

    @Test
    void anOrderIsPaidAndReceipted() {
        RestTestClient shop = client("shop:shop-test");
        URI order = shop.post()
                .uri("/orders")
                .body(new NewOrder("teapot", 2450))
                .exchange()
                .expectStatus()
                .isCreated()
                .returnResult()
                .getResponseHeaders()
                .getLocation();

        await().atMost(Duration.ofSeconds(60)).untilAsserted(() -> {
            OrderView view = shop.get()
                    .uri(order.getPath())
                    .exchange()
                    .returnResult(OrderView.class)
                    .getResponseBody();
            assertThat(view.status()).isEqualTo(Order.Status.PAID);
            assertThat(view.receipt()).startsWith("Received 24.50 for teapot");
        });
    }

    @Test
    void theWarehouseWaitsForAPaidOrderAndItsKeyOpensNothingElse() {
        client("shop:shop-test")
                .post()
                .uri("/orders")
                .body(new NewOrder("kettle", 3000))
                .exchange()
                .expectStatus()
                .isCreated();
        RestTestClient warehouse = client(null)
                .mutate()
                .defaultHeader("Authorization", "Bearer warehouse-test-secret")
                .build();

        await().atMost(Duration.ofSeconds(60))
                .untilAsserted(() -> warehouse
                        .post()
                        .uri("/rowcall/v1/queues/shipments/claims")
                        .body(Map.of("wait", "5s"))
                        .exchange()
                        .expectBody()
                        .jsonPath("$.jobs[0].payload.item")
                        .isEqualTo("kettle"));

        warehouse
                .post()
                .uri("/rowcall/v1/queues/payments/claims")
                .exchange()
                .expectStatus()
                .isForbidden();
        warehouse.get().uri("/actuator/rowcall").exchange().expectStatus().isUnauthorized();
        client("shop:shop-test")
                .post()
                .uri("/rowcall/v1/queues/shipments/claims")
                .exchange()
                .expectStatus()
                .isUnauthorized();
    }

    @ParameterizedTest
    @CsvSource({
        ",                       teapot, 2450, 401",
        "shop:wrong,             teapot, 2450, 401",
        "operator:operator-test, teapot, 2450, 403",
        "shop:shop-test,         teapot,    0, 400",
        "shop:shop-test,         teapot, 24.5, 400",
        "shop:shop-test,         te\tpot, 2450, 400",
        "shop:shop-test,         ' ',    2450, 400"
    })
    void onlyAValidOrderFromTheShopIsTaken(@Nullable String login, String item, BigDecimal cents, int status) {
        client(login)
                .post()
                .uri("/orders")
                .body(Map.of("item", item, "cents", cents))
                .exchange()
                .expectStatus()
                .isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({
        ",                       /actuator/health/liveness,  200",
        ",                       /actuator/health/readiness, 200",
        ",                       /actuator/health,           401",
        ",                       /actuator/rowcall,          401",
        "shop:shop-test,         /actuator/rowcall,          403",
        "operator:operator-test, /actuator/rowcall,          200"
    })
    void theProbesAreOpenAndTheRestOfActuatorIsTheOperators(@Nullable String login, String path, int status) {
        client(login).get().uri(path).exchange().expectStatus().isEqualTo(status);
    }

    @Test
    void theOperatorUsesTheConsoleWithThisApplicationsCsrfToken() {
        String queue = "/rowcall/console/queues/reports";
        client(null).get().uri(queue).exchange().expectStatus().isUnauthorized();
        client("shop:shop-test").get().uri(queue).exchange().expectStatus().isUnauthorized();
        RestTestClient operator = client("operator:operator-test");
        var page = operator.get().uri(queue).exchange().expectStatus().isOk().returnResult(String.class);
        String token = page.getResponseBody().replaceFirst("(?s).*?name=\"_csrf\" value=\"([^\"]+)\".*", "$1");

        for (String sent : List.of("wrong", token)) {
            operator.post()
                    .uri(queue + "/resume")
                    .cookie(
                            "JSESSIONID",
                            page.getResponseCookies().getFirst("JSESSIONID").getValue())
                    .contentType(MediaType.APPLICATION_FORM_URLENCODED)
                    .body("_csrf=" + sent)
                    .exchange()
                    .expectStatus()
                    .isEqualTo(sent.equals(token) ? 303 : 403);
        }
    }

    private RestTestClient client(@Nullable String login) {
        return RestTestClient.bindToServer()
                .baseUrl("http://127.0.0.1:" + port)
                .defaultHeaders(headers -> {
                    if (login != null) {
                        String[] parts = login.split(":");
                        headers.setBasicAuth(parts[0], parts[1]);
                    }
                })
                .build();
    }
}
