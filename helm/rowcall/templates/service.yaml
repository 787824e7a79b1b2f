apiVersion: v1
kind: Service
metadata:
  {{- include "rowcall.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "rowcall.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ int .Values.port }}
      targetPort: http
