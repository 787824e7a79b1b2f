package com.example.orders;

import jakarta.servlet.DispatcherType;
import jakarta.validation.constraints.NotBlank;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.factory.PasswordEncoderFactories;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.validation.annotation.Validated;

@Configuration
@EnableConfigurationProperties(SecurityConfiguration.Passwords.class)
class SecurityConfiguration {

    /** They have no defaults, so that a deployment that forgets one does not start. */
    @Validated
    @ConfigurationProperties("orders.passwords")
    record Passwords(@NotBlank String shop, @NotBlank String operator) {}

    /** People use the console in a browser, so it gets a session and CSRF tokens. Rowcall checks their roles. */
    @Bean
    @Order(1)
    SecurityFilterChain console(HttpSecurity http) {
        return http.securityMatcher("/rowcall/console/**")
                .authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                .httpBasic(Customizer.withDefaults())
                .build();
    }

    @Bean
    SecurityFilterChain rules(HttpSecurity http) {
        return http.authorizeHttpRequests(requests -> {
                    // Kubernetes does not sign in, and restarts a pod whose probe answers 401.
                    requests.requestMatchers("/actuator/health/liveness", "/actuator/health/readiness")
                            .permitAll();
                    requests.requestMatchers("/actuator/**").hasRole("OPERATOR");
                    requests.requestMatchers("/orders/**").hasRole("SHOP");
                    // Rowcall checks its own keys there.
                    requests.requestMatchers("/rowcall/v1/**").permitAll();
                    // Otherwise the error page is denied too, and every 403 and 500 becomes a 401.
                    requests.dispatcherTypeMatchers(DispatcherType.ERROR).permitAll();
                    requests.anyRequest().denyAll();
                })
                .httpBasic(Customizer.withDefaults())
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                // Callers are programs, which have no CSRF token. Another site's form cannot send the JSON we require.
                .csrf(csrf -> csrf.disable())
                .build();
    }

    @Bean
    UserDetailsService users(Passwords passwords) {
        PasswordEncoder encoder = PasswordEncoderFactories.createDelegatingPasswordEncoder();
        return new InMemoryUserDetailsManager(
                User.withUsername("shop")
                        .password(encoder.encode(passwords.shop()))
                        .roles("SHOP")
                        .build(),
                User.withUsername("operator")
                        .password(encoder.encode(passwords.operator()))
                        .roles("OPERATOR")
                        .build());
    }
}
